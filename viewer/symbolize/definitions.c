#include "definitions.h"

#include "viewer/format/directory.h"
#include "viewer/read/direct/direct.h"
#include "viewer/symbols/names.h"

typedef struct {
    const char *path, *build_id;
} Module;

/* With what its innermost symbol had. */
typedef struct {
    gint64 module, address, callee_module, spins;
    const char *callee;
    int symbol_count;
    gboolean has_name, has_line;
} CodeAddress;

/*
 * The recorder names a variable without a symbol after its binary, with its address as the offset.
 */
typedef struct {
    const char *name;
    gint64 offset;
} Variable;

/* Each table is by id. */
typedef struct {
    gint64 stamp;
    GHashTable *modules, *locations, *variables;
} Chunk;

struct Definitions {
    const SymbolSearch *search;
    GHashTable *chunks; /* by stamp */
    GHashTable *names;  /* by build id */
    GStringChunk *texts;
};

static void chunk_free(void *data)
{
    Chunk *chunk = data;
    g_hash_table_unref(chunk->modules);
    g_hash_table_unref(chunk->locations);
    g_hash_table_unref(chunk->variables);
    g_free(chunk);
}

void definitions_free(Definitions *definitions)
{
    g_hash_table_unref(definitions->chunks);
    g_hash_table_unref(definitions->names);
    g_string_chunk_free(definitions->texts);
    g_free(definitions);
}

static Chunk *get_chunk(Definitions *definitions, gint64 stamp)
{
    Chunk *chunk = g_hash_table_lookup(definitions->chunks, &stamp);
    if (chunk)
        return chunk;
    chunk = g_new(Chunk, 1);
    *chunk = (Chunk){stamp, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(definitions->chunks, &chunk->stamp, chunk);
    return chunk;
}

static void add_symbol(Definitions *definitions, CodeAddress *location,
                       const DefinitionEvent *event)
{
    if (!location || location->symbol_count++ > 0)
        return;
    location->callee = g_string_chunk_insert_const(definitions->texts, event->callee);
    location->callee_module = event->module;
    location->spins = event->flag;
    location->has_name = *event->name != '\0';
    location->has_line = *event->file != '\0';
}

static void add_event(Definitions *definitions, const Event *event)
{
    if (event->type != EVENT_MODULE && event->type != EVENT_LOCATION &&
        event->type != EVENT_SYMBOL && event->type != EVENT_OBJECT_NAME)
        return;
    const DefinitionEvent *defined = &event->definition;
    Chunk *chunk = get_chunk(definitions, event->time);
    void *id = GINT_TO_POINTER(defined->id);
    if (event->type == EVENT_MODULE) {
        Module module = {
            g_string_chunk_insert_const(definitions->texts, defined->name),
            g_string_chunk_insert_const(definitions->texts, defined->file ? defined->file : "")};
        g_hash_table_insert(chunk->modules, id, g_memdup2(&module, sizeof module));
    } else if (event->type == EVENT_LOCATION) {
        CodeAddress location = {defined->module, defined->address, .callee = ""};
        g_hash_table_insert(chunk->locations, id, g_memdup2(&location, sizeof location));
    } else if (event->type == EVENT_SYMBOL) {
        add_symbol(definitions, g_hash_table_lookup(chunk->locations, id), defined);
    } else {
        Variable variable = {g_string_chunk_insert_const(definitions->texts, defined->name),
                             defined->address};
        g_hash_table_insert(chunk->variables, id, g_memdup2(&variable, sizeof variable));
    }
}

Definitions *definitions_read(const char *recording, const SymbolSearch *search, GError **error)
{
    g_autoptr(DirectReader) reader = direct_reader_open(recording, error);
    if (!reader)
        return NULL;
    Definitions *definitions = g_new(Definitions, 1);
    *definitions = (Definitions){
        search, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, chunk_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)names_free),
        g_string_chunk_new(4096)};
    g_autofree EventBlock *block = g_new0(EventBlock, 1);
    while (direct_reader_fill(reader, block))
        for (gsize i = 0; i < block->count; i++)
            add_event(definitions, &block->events[i]);
    return definitions;
}

/* Without its own file, a binary is known by its build id alone. */
static Binary *open_binary(const Module *module)
{
    Binary *binary = binary_from_file(module->path, binary_open_file(module->path));
    if (g_str_equal(binary->build_id, module->build_id))
        return binary;
    binary_unref(binary);
    binary = binary_from_file(module->path, -1);
    g_free(binary->build_id);
    binary->build_id = g_strdup(module->build_id);
    return binary;
}

/* NULL for a module without a build id, since no file can be held to it. */
static const Names *get_names(Definitions *definitions, const Module *module)
{
    if (!module || !*module->build_id)
        return NULL;
    Names *names = g_hash_table_lookup(definitions->names, module->build_id);
    if (names)
        return names;
    Binary *binary = open_binary(module);
    names = names_new(binary);
    binary_unref(binary);
    names_load(names, definitions->search, NAME_LINES);
    g_hash_table_insert(definitions->names, (void *)module->build_id, names);
    return names;
}

static void note_missing(SymbolizeResult *result, const Module *module)
{
    if (module && *module->path == '/' &&
        !g_ptr_array_find_with_equal_func(result->missing, module->path, g_str_equal, NULL))
        g_ptr_array_add(result->missing, g_strdup(module->path));
}

static void improve_location(Definitions *definitions, const Chunk *chunk, gint64 id,
                             const CodeAddress *location, CtfStream *stream,
                             SymbolizeResult *result)
{
    const Module *module = g_hash_table_lookup(chunk->modules, GINT_TO_POINTER(location->module));
    const Names *names = location->has_line ? NULL : get_names(definitions, module);
    g_autoptr(GArray) frames = names ? names_find_frames(names, location->address) : NULL;
    const SourceFrame *first = frames ? &g_array_index(frames, SourceFrame, 0) : NULL;
    if (!first || !first->function || (location->has_name && !first->file)) {
        if (!location->has_name && !(names && (names->lines || names->debug_file.elf)))
            note_missing(result, module);
        return;
    }
    result->improved++;
    CTF_WRITE(stream, KERNEL_LOCATION, chunk->stamp, NUMBER(id), NUMBER(location->module),
              NUMBER(location->address));
    for (guint i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &first[i];
        g_autofree char *function = symbol_readable_name(frame->function ? frame->function : "");
        CTF_WRITE(stream, KERNEL_SYMBOL, chunk->stamp, NUMBER(id), TEXT(function),
                  TEXT(frame->file ? frame->file : ""), NUMBER(frame->line),
                  TEXT(i == 0 ? location->callee : ""),
                  NUMBER(i == 0 ? location->callee_module : 0), NUMBER(location->spins));
    }
}

/* By a binary's file name: its Module, or NULL if several binaries have that name. */
static GHashTable *index_modules(const Chunk *chunk)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter modules;
    g_hash_table_iter_init(&modules, chunk->modules);
    for (void *module; g_hash_table_iter_next(&modules, NULL, &module);) {
        const char *name = path_last_part(((const Module *)module)->path);
        g_hash_table_insert(by_name, (void *)name,
                            g_hash_table_contains(by_name, name) ? NULL : module);
    }
    return by_name;
}

static void improve_variables(Definitions *definitions, const Chunk *chunk, CtfStream *stream,
                              SymbolizeResult *result)
{
    g_autoptr(GHashTable) modules = index_modules(chunk);
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, chunk->variables);
    for (void *id, *value; g_hash_table_iter_next(&variables, &id, &value);) {
        const Variable *variable = value;
        const Names *names =
            variable->offset ? get_names(definitions, g_hash_table_lookup(modules, variable->name))
                             : NULL;
        const Symbol *symbol = names ? symbol_table_find(&names->symbols, variable->offset) : NULL;
        if (!symbol)
            continue;
        result->improved++;
        g_autofree char *name = symbol_readable_name(symbol->name);
        CTF_WRITE(stream, KERNEL_OBJECT_NAME, chunk->stamp, NUMBER(GPOINTER_TO_INT(id)), TEXT(name),
                  NUMBER(variable->offset - symbol->address));
    }
}

void definitions_improve(Definitions *definitions, gint64 stamp, CtfStream *stream,
                         SymbolizeResult *result)
{
    const Chunk *chunk = get_chunk(definitions, stamp);
    GHashTableIter locations;
    g_hash_table_iter_init(&locations, chunk->locations);
    for (void *id, *location; g_hash_table_iter_next(&locations, &id, &location);)
        improve_location(definitions, chunk, GPOINTER_TO_INT(id), location, stream, result);
    improve_variables(definitions, chunk, stream, result);
}
