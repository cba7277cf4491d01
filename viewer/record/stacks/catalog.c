#include "catalog.h"

#include <pthread.h>
#include <string.h>

#include "symbol-queue.h"
#include "viewer/record/jit/jits.h"
#include "viewer/symbols/epilogue.h"
#include "viewer/symbols/go-table.h"
#include "viewer/symbols/usdt.h"

typedef struct {
    Binary *binary;
    GHashTable *locations; /* by address, doubled, plus is_return */
    GHashTable *spinning;  /* the addresses in loops around a pause */
    gboolean is_in_use;
} Module;

struct Catalog {
    CtfStream *stream;
    gint64 start;
    SymbolQueue *queue;
    Registry *registry;
    Jits *jits;
    const SymbolSearch *search;
    NameDetail detail;
    GPtrArray *modules; /* by a binary's id, less one; NULL where one was closed */
    GPtrArray *mapped;  /* their binaries, in the order in which they came */
    Helper *helper;
    Binaries *binaries;
    GHashTable *named_locations, *stacks, *sites;
    guint32 location_count, object_count;
    guint32 last_requested; /* of the locations */
};

#define DEFINE(event, ...) CTF_WRITE(catalog->stream, event, catalog->start, __VA_ARGS__)

static void location_free(void *location)
{
    g_free(((Location *)location)->cfi);
    g_free(location);
}

static void module_free(void *data)
{
    Module *module = data;
    if (!module)
        return;
    g_hash_table_unref(module->locations);
    g_hash_table_unref(module->spinning);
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
        .queue = symbol_queue_new(stream),
        .jits = jits_new(catalog),
        .detail = NAME_FUNCTIONS,
        .mapped = g_ptr_array_new(),
        .modules = g_ptr_array_new_with_free_func(module_free),
        .binaries = binaries_new(),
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
    jits_free(catalog->jits);
    symbol_queue_free(catalog->queue);
    g_ptr_array_unref(catalog->mapped);
    binaries_free(catalog->binaries);
    g_hash_table_unref(catalog->named_locations);
    g_hash_table_unref(catalog->stacks);
    g_hash_table_unref(catalog->sites);
    g_ptr_array_unref(catalog->modules);
    g_free(catalog);
}

static Module *module_of(const Catalog *catalog, const Binary *binary)
{
    return catalog->modules->pdata[binary->id - 1];
}

/* Numbers must have no holes, so a free one is defined too. */
static void define_module(Catalog *catalog, guint32 id)
{
    const Module *module = catalog->modules->pdata[id - 1];
    DEFINE(KERNEL_MODULE, NUMBER(id), TEXT(module ? module->binary->path : ""),
           TEXT(module ? module->binary->build_id : ""));
}

void catalog_set_helper(Catalog *catalog, Helper *helper)
{
    catalog->helper = helper;
}

Helper *catalog_helper(const Catalog *catalog)
{
    return catalog->helper;
}

static void add_module(Catalog *catalog, Binary *binary)
{
    Module *module = g_new(Module, 1);
    *module = (Module){binary, g_hash_table_new_full(NULL, NULL, NULL, location_free),
                       g_hash_table_new(NULL, NULL), TRUE};
    guint slot = catalog->modules->len;
    if (catalog->mapped->len == slot || !g_ptr_array_find(catalog->modules, NULL, &slot))
        g_ptr_array_add(catalog->modules, NULL);
    catalog->modules->pdata[slot] = module;
    g_ptr_array_add(catalog->mapped, binary);
    binary->id = slot + 1;
    define_module(catalog, binary->id);
}

Binary *catalog_binary(Catalog *catalog, const CodeRegion *region)
{
    Binary *binary = binaries_find(catalog->binaries, catalog->helper, region);
    if (!binary->id)
        add_module(catalog, binary);
    catalog_keep_binary(catalog, binary);
    return binary;
}

static void ask_for_name(Catalog *catalog, const Location *location, gboolean is_repeated)
{
    const Module *module = module_of(catalog, location->binary);
    symbol_queue_ask(catalog->queue,
                     &(Lookup){.binary = location->binary,
                               .address = location->address,
                               .kind = location->is_return ? ASK_RETURN : ASK_CODE,
                               .id = location->id,
                               .spins = !location->is_return &&
                                        g_hash_table_contains(module->spinning,
                                                              GSIZE_TO_POINTER(location->address)),
                               .is_repeated = is_repeated});
}

/* A loop spins only if a sample fell on its pause: a lock that is always free never gets there. */
static void look_for_spinning(Catalog *catalog, Module *module, guint64 address)
{
    guint8 code[2 * ARCH_LOOP_REACH];
    int from, to;
    if (!binary_read(module->binary, address - ARCH_LOOP_REACH, code, sizeof code) ||
        !arch_find_pause_loop(code, &from, &to))
        return;
    for (guint64 inside = address + from; inside != address + to; inside++) {
        const Location *known =
            g_hash_table_lookup(module->locations, GSIZE_TO_POINTER(inside * 2));
        if (g_hash_table_add(module->spinning, GSIZE_TO_POINTER(inside)) && known)
            ask_for_name(catalog, known, TRUE);
    }
}

static Cfi *find_cfi(const Catalog *catalog, Binary *binary, guint64 address, gboolean is_return)
{
    FrameRule rule;
    if (go_table_find_rule(binary->go_table, address, &rule))
        return cfi_from_rule(&rule);
    Dwarf_Frame *frame = binary_find_frame(binary, catalog->search, address);
    if (frame)
        return cfi_new(frame);
    return epilogue_find_rule(binary, address + is_return, is_return, &rule) ? cfi_from_rule(&rule)
                                                                             : NULL;
}

const Location *catalog_location(Catalog *catalog, Binary *binary, guint64 address,
                                 gboolean is_return)
{
    Module *module = module_of(catalog, binary);
    void *key = GSIZE_TO_POINTER(address * 2 + is_return);
    Location *location = g_hash_table_lookup(module->locations, key);
    if (location)
        return location;
    if (!is_return)
        look_for_spinning(catalog, module, address);
    location = g_new(Location, 1);
    *location = (Location){binary, address, is_return, ++catalog->location_count,
                           find_cfi(catalog, binary, address, is_return)};
    g_hash_table_insert(module->locations, key, location);
    DEFINE(KERNEL_LOCATION, NUMBER(location->id), NUMBER(binary->id), NUMBER(address));
    ask_for_name(catalog, location, FALSE);
    return location;
}

void catalog_define_place(Catalog *catalog, const char *label, Binary *binary, guint64 address,
                          gboolean is_caller)
{
    guint32 location = catalog_location(catalog, binary, address, FALSE)->id;
    DEFINE(KERNEL_PLACE, TEXT(label), NUMBER(location), NUMBER(is_caller));
}

char *catalog_describe_probes(const Catalog *catalog)
{
    return usdt_describe(catalog->mapped);
}

static void define_symbol(Catalog *catalog, guint32 id, const SourceFrame *frame)
{
    DEFINE(KERNEL_SYMBOL, NUMBER(id), TEXT(frame->function), TEXT(frame->file ? frame->file : ""),
           NUMBER(frame->line), TEXT(""), NUMBER(0), NUMBER(FALSE));
}

static guint32 get_note(Catalog *catalog, const void *key, const char *name, int line)
{
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->named_locations, key));
    if (id)
        return id;
    id = ++catalog->location_count;
    g_hash_table_insert(catalog->named_locations, (void *)key, GUINT_TO_POINTER(id));
    DEFINE(KERNEL_LOCATION, NUMBER(id), NUMBER(0), NUMBER(0));
    define_symbol(catalog, id, &(SourceFrame){name, NULL, line});
    return id;
}

guint32 catalog_named_location(Catalog *catalog, const char *name)
{
    return get_note(catalog, name, name, 0);
}

guint32 catalog_cut_location(Catalog *catalog, int reason)
{
    return get_note(catalog, GINT_TO_POINTER(reason), FRAME_CUT, reason);
}

static void define_fileless(Catalog *catalog, guint32 id, const char *module, guint64 address)
{
    const Binary *binary = catalog_binary(catalog, &(CodeRegion){.path = module});
    DEFINE(KERNEL_LOCATION, NUMBER(id), NUMBER(binary->id), NUMBER(address));
}

guint32 catalog_new_location(Catalog *catalog, guint64 address)
{
    define_fileless(catalog, ++catalog->location_count, MODULE_ANONYMOUS, address);
    return catalog->location_count;
}

void catalog_name_location(Catalog *catalog, guint32 id, const char *module, guint64 address,
                           const SourceFrame *frame)
{
    define_fileless(catalog, id, module, address);
    define_symbol(catalog, id, frame);
}

Jits *catalog_jits(const Catalog *catalog)
{
    return catalog->jits;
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

/* It has moved between versions of glibc. The program's is taken to be like ours. */
#ifdef __GLIBC__
#define CONDITION_WORDS offsetof(pthread_cond_t, __data.__g_signals)
#else
#define CONDITION_WORDS 0
#endif

guint32 catalog_new_object(Catalog *catalog, gint32 pid, ObjectKind kind, guint64 address)
{
    guint32 id = ++catalog->object_count;
    DEFINE(KERNEL_OBJECT, NUMBER(id), NUMBER(pid), NUMBER(kind), NUMBER(address),
           NUMBER(CONDITION_WORDS));
    return id;
}

void catalog_name_object(Catalog *catalog, guint32 object, const char *name, guint64 offset)
{
    DEFINE(KERNEL_OBJECT_NAME, NUMBER(object), TEXT(name), NUMBER(offset));
}

void catalog_note_global(Catalog *catalog, guint32 object, Binary *binary, guint64 address)
{
    symbol_queue_ask(
        catalog->queue,
        &(Lookup){.binary = binary, .address = address, .kind = ASK_VARIABLE, .id = object});
}

void catalog_set_registry(Catalog *catalog, Registry *registry)
{
    catalog->registry = registry;
}

Registry *catalog_registry(const Catalog *catalog)
{
    return catalog->registry;
}

void catalog_configure(Catalog *catalog, const SymbolSearch *search, NameDetail detail)
{
    catalog->search = search;
    catalog->detail = detail;
    symbol_queue_configure(catalog->queue, search, detail);
}

guint64 catalog_request_names(Catalog *catalog)
{
    catalog->last_requested = catalog->location_count;
    return symbol_queue_close_round(catalog->queue, catalog->start, catalog->mapped);
}

guint64 catalog_collect_names(Catalog *catalog)
{
    return symbol_queue_advance(catalog->queue, FALSE);
}

static void ask_again(Catalog *catalog)
{
    for (guint i = 0; i < catalog->mapped->len; i++) {
        GHashTableIter locations;
        g_hash_table_iter_init(&locations,
                               module_of(catalog, catalog->mapped->pdata[i])->locations);
        for (void *location; g_hash_table_iter_next(&locations, NULL, &location);)
            if (((const Location *)location)->id <= catalog->last_requested)
                ask_for_name(catalog, location, TRUE);
    }
}

void catalog_finish(Catalog *catalog, GPtrArray *warnings)
{
    jits_settle(catalog->jits);
    if (catalog->detail < NAME_LINES)
        ask_again(catalog);
    catalog_configure(catalog, catalog->search, NAME_LINES);
    catalog_request_names(catalog);
    symbol_queue_advance(catalog->queue, TRUE);
    catalog_add_warnings(catalog, warnings);
}

void catalog_add_warnings(const Catalog *catalog, GPtrArray *warnings)
{
    symbol_queue_add_warnings(catalog->queue, warnings);
}

void catalog_keep_binary(Catalog *catalog, const Binary *binary)
{
    module_of(catalog, binary)->is_in_use = TRUE;
}

static void renew_module(Catalog *catalog, Module **slot)
{
    Module *module = *slot;
    if (module->is_in_use) {
        g_hash_table_remove_all(module->locations);
        module->is_in_use = FALSE;
        return;
    }
    binaries_release(catalog->binaries, module->binary);
    g_ptr_array_remove(catalog->mapped, module->binary);
    g_clear_pointer(slot, module_free);
}

void catalog_renew(Catalog *catalog, gint64 start)
{
    catalog->start = start;
    catalog->location_count = catalog->object_count = catalog->last_requested = 0;
    g_hash_table_remove_all(catalog->named_locations);
    g_hash_table_remove_all(catalog->stacks);
    g_hash_table_remove_all(catalog->sites);
    for (guint i = 0; i < catalog->modules->len; i++) {
        if (catalog->modules->pdata[i])
            renew_module(catalog, (Module **)&catalog->modules->pdata[i]);
        define_module(catalog, i + 1);
    }
    binaries_prune(catalog->binaries);
}
