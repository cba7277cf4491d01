#include "catalog.h"

#include <string.h>

#include "names.h"
#include "viewer/record/arch.h"

typedef struct {
    guint32 object;
    guint64 address;
} Global;

/* What is to be named in one binary. */
typedef struct {
    Binary *binary;
    GHashTable *locations; /* by address, doubled, plus is_return */
    GArray *globals;
} Module;

struct Catalog {
    CtfStream *stream;
    gint64 start;
    GPtrArray *modules; /* by a binary's id, less one */
    GHashTable *binaries, *named_locations, *stacks, *sites;
    GHashTable *exporters; /* by a function's name, the first binary that exports it */
    guint32 location_count, object_count;
};

#define DEFINE(event, ...) CTF_WRITE(catalog->stream, event, catalog->start, __VA_ARGS__)

static void location_free(void *location)
{
    g_free(((Location *)location)->rules);
    g_free(location);
}

static void module_free(void *data)
{
    Module *module = data;
    g_hash_table_unref(module->locations);
    g_array_unref(module->globals);
    binary_free(module->binary);
    g_free(module);
}

static guint hash_site(const void *key)
{
    const Site *site = key;
    return (((site->stack * 8191 + site->kernel_stack) * 8191 + site->object) * 31 +
            site->operation) *
               31 +
           site->value;
}

static gboolean equal_sites(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Site)) == 0;
}

static guint hash_pair(const void *key)
{
    return (guint)(*(const guint64 *)key * 0x9e3779b97f4a7c15 >> 32);
}

Catalog *catalog_new(CtfStream *stream, gint64 start)
{
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .stream = stream,
        .start = start,
        .modules = g_ptr_array_new_with_free_func(module_free),
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .exporters = g_hash_table_new(g_str_hash, g_str_equal),
        .named_locations = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL),
        .sites = g_hash_table_new_full(hash_site, equal_sites, g_free, NULL),
    };
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_unref(catalog->exporters);
    g_hash_table_unref(catalog->binaries);
    g_hash_table_unref(catalog->named_locations);
    g_hash_table_unref(catalog->stacks);
    g_hash_table_unref(catalog->sites);
    g_ptr_array_unref(catalog->modules);
    g_free(catalog);
}

Binary *catalog_binary(Catalog *catalog, const char *path, gint32 pid, guint64 inode)
{
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", inode, path);
    Binary *binary = g_hash_table_lookup(catalog->binaries, key);
    if (binary && !binary_was_overwritten(binary))
        return binary;
    binary = binary_open(path, pid, inode);
    Module *module = g_new(Module, 1);
    *module = (Module){binary, g_hash_table_new_full(NULL, NULL, NULL, location_free),
                       g_array_new(FALSE, FALSE, sizeof(Global))};
    g_ptr_array_add(catalog->modules, module);
    g_hash_table_insert(catalog->binaries, g_steal_pointer(&key), binary);
    binary->id = catalog->modules->len;
    g_autofree char *build_id = elf_build_id(binary->elf);
    DEFINE(KERNEL_MODULE, NUMBER(binary->id), TEXT(path), TEXT(build_id));
    return binary;
}

const Location *catalog_location(Catalog *catalog, Binary *binary, guint64 address,
                                 gboolean is_return)
{
    Module *module = catalog->modules->pdata[binary->id - 1];
    void *key = GSIZE_TO_POINTER(address * 2 + is_return);
    Location *location = g_hash_table_lookup(module->locations, key);
    if (location)
        return location;
    Dwarf_Frame *frame = binary_find_frame(binary, address);
    location = g_new(Location, 1);
    *location = (Location){
        binary, address, is_return, ++catalog->location_count, frame ? rules_new(frame) : NULL,
        FALSE};
    g_hash_table_insert(module->locations, key, location);
    DEFINE(KERNEL_LOCATION, NUMBER(location->id), NUMBER(binary->id), NUMBER(address));
    return location;
}

guint32 catalog_named_location(Catalog *catalog, const char *name)
{
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->named_locations, name));
    if (id)
        return id;
    id = ++catalog->location_count;
    g_hash_table_insert(catalog->named_locations, (void *)name, GUINT_TO_POINTER(id));
    DEFINE(KERNEL_LOCATION, NUMBER(id), NUMBER(0), NUMBER(0));
    DEFINE(KERNEL_SYMBOL, NUMBER(id), TEXT(name), TEXT(""), NUMBER(0), TEXT(""), NUMBER(0),
           NUMBER(FALSE));
    return id;
}

guint32 catalog_stack(Catalog *catalog, const guint32 *locations, int count)
{
    guint32 caller = 0;
    while (count-- > 0) {
        guint64 key = (guint64)caller << 32 | locations[count];
        guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->stacks, &key));
        if (!id) {
            id = g_hash_table_size(catalog->stacks) + 1;
            g_hash_table_insert(catalog->stacks, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(id));
            DEFINE(KERNEL_STACK, NUMBER(id), NUMBER(caller), NUMBER(locations[count]));
        }
        caller = id;
    }
    return caller;
}

guint32 catalog_site(Catalog *catalog, const Site *site, const char *call)
{
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->sites, site));
    if (id)
        return id;
    id = g_hash_table_size(catalog->sites) + 1;
    g_hash_table_insert(catalog->sites, g_memdup2(site, sizeof *site), GUINT_TO_POINTER(id));
    DEFINE(KERNEL_SITE, NUMBER(id), NUMBER(site->stack), NUMBER(site->kernel_stack), TEXT(call),
           NUMBER(site->object), NUMBER(site->operation), NUMBER(site->value),
           NUMBER(site->has_timeout));
    return id;
}

guint32 catalog_new_object(Catalog *catalog, gint32 pid, ObjectKind kind, guint64 address)
{
    guint32 id = ++catalog->object_count;
    DEFINE(KERNEL_OBJECT, NUMBER(id), NUMBER(pid), NUMBER(kind), NUMBER(address));
    return id;
}

void catalog_name_object(Catalog *catalog, guint32 object, const char *name, guint64 offset)
{
    DEFINE(KERNEL_OBJECT_NAME, NUMBER(object), TEXT(name), NUMBER(offset));
}

void catalog_note_global(Catalog *catalog, guint32 object, Binary *binary, guint64 address)
{
    Module *module = catalog->modules->pdata[binary->id - 1];
    g_array_append_vals(module->globals, &(Global){object, address}, 1);
}

static void name_location(Catalog *catalog, const Names *names, const Location *location)
{
    g_autoptr(GArray) frames = source_lines_find(names->lines, location->address);
    const Symbol *symbol = symbol_table_find(&names->symbols, location->address);
    const char *import =
        location->is_return ? names_find_callee(names, location->address + 1) : NULL;
    g_autofree char *callee = symbol_readable_name(import ? import : "");
    guint32 exporter =
        import ? GPOINTER_TO_UINT(g_hash_table_lookup(catalog->exporters, import)) : 0;
    for (guint i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        /* The symbol has the public name of a function that DWARF knows by its internal one. */
        const char *name = i + 1 == frames->len && symbol ? symbol->name : frame->function;
        g_autofree char *function = symbol_readable_name(name ? name : "");
        DEFINE(KERNEL_SYMBOL, NUMBER(location->id), TEXT(function),
               TEXT(frame->file ? frame->file : ""), NUMBER(frame->line),
               TEXT(i == 0 ? callee : ""), NUMBER(i == 0 ? exporter : 0), NUMBER(location->spins));
    }
}

/* A loop spins only if a sample fell on its pause: a lock that is always free never gets there. */
static void mark_spinning(const Module *module)
{
    GHashTableIter locations;
    g_hash_table_iter_init(&locations, module->locations);
    for (void *value; g_hash_table_iter_next(&locations, NULL, &value);) {
        const Location *location = value;
        guint8 code[2 * ARCH_LOOP_REACH];
        int from, to;
        if (location->is_return ||
            !binary_read(module->binary, location->address - ARCH_LOOP_REACH, code, sizeof code) ||
            !arch_find_pause_loop(code, &from, &to))
            continue;
        for (int offset = from; offset < to; offset++) {
            Location *inside = g_hash_table_lookup(
                module->locations, GSIZE_TO_POINTER((location->address + offset) * 2));
            if (inside)
                inside->spins = TRUE;
        }
    }
}

static void name_module(Catalog *catalog, const Module *module, char *const *symbol_path)
{
    mark_spinning(module);
    Names *names = names_load(module->binary, symbol_path);
    GHashTableIter locations;
    g_hash_table_iter_init(&locations, module->locations);
    for (void *location; g_hash_table_iter_next(&locations, NULL, &location);)
        name_location(catalog, names, location);
    for (guint i = 0; i < module->globals->len; i++) {
        const Global *global = &g_array_index(module->globals, Global, i);
        const Symbol *symbol = symbol_table_find(&names->symbols, global->address);
        g_autofree char *name =
            symbol ? symbol_readable_name(symbol->name) : g_path_get_basename(module->binary->path);
        catalog_name_object(catalog, global->object, name,
                            global->address - (symbol ? symbol->address : 0));
    }
    names_free(names);
}

void catalog_finish(Catalog *catalog, char *const *symbol_path, GPtrArray *warnings)
{
    for (guint i = catalog->modules->len; i-- > 0;) {
        const Binary *binary = ((const Module *)catalog->modules->pdata[i])->binary;
        if (!binary_was_overwritten(binary))
            names_add_exports(catalog->exporters, binary);
    }
    for (guint i = 0; i < catalog->modules->len; i++) {
        const Module *module = catalog->modules->pdata[i];
        if (g_hash_table_size(module->locations) == 0 && module->globals->len == 0)
            continue;
        if (!binary_was_overwritten(module->binary))
            name_module(catalog, module, symbol_path);
        else
            g_ptr_array_add(
                warnings,
                g_strdup_printf(
                    "%s was overwritten during the recording, so its frames have no names. "
                    "Remove it before you write it anew.",
                    module->binary->path));
    }
}
