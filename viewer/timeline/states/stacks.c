#include "stacks.h"

#include <string.h>

#include "viewer/format/kernel-trace.h"

typedef struct {
    Text path;
    Meaning meaning; /* an undefined module has ORIGIN_NOTE */
    Runtime runtime;
    gboolean has_libc; /* linked into it */
} ModuleDefinition;

typedef struct {
    guint32 module;
    guint64 address;
    guint32 first_symbol, symbol_count; /* innermost first */
} LocationDefinition;

typedef struct {
    Text function, file, callee;
    guint32 line, callee_module;
    gboolean spins;
} SymbolDefinition;

typedef struct {
    guint32 caller, location;
    guint32 node; /* once resolved */
} Link;

GArray *definitions_new(gsize element_size)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, element_size), 1);
}

void *definitions_slot(GArray *definitions, gint64 id)
{
    if (id == definitions->len)
        g_array_set_size(definitions, id + 1);
    return id > 0 && id < definitions->len
               ? definitions->data + id * g_array_get_element_size(definitions)
               : NULL;
}

void stacks_init(Stacks *stacks, StringPool *strings)
{
    *stacks = (Stacks){
        .frames = definitions_new(sizeof(Frame)),
        .nodes = definitions_new(sizeof(StackNode)),
        .strings = strings,
        .modules = definitions_new(sizeof(ModuleDefinition)),
        .locations = definitions_new(sizeof(LocationDefinition)),
        .symbols = definitions_new(sizeof(SymbolDefinition)),
        .links = definitions_new(sizeof(Link)),
        .frame_numbers =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .node_numbers =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .meanings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

void stacks_clear(Stacks *stacks)
{
    GArray *arrays[] = {stacks->frames,    stacks->nodes,   stacks->modules,
                        stacks->locations, stacks->symbols, stacks->links};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(stacks->frame_numbers);
    g_hash_table_unref(stacks->node_numbers);
    g_hash_table_unref(stacks->meanings);
}

static void add_meaning(Stacks *stacks, Meaning *meaning, NameKind kind, Text name)
{
    void *key = GSIZE_TO_POINTER((gsize)name * NAME_KINDS + kind);
    Meaning *known = g_hash_table_lookup(stacks->meanings, key);
    if (!known) {
        known = g_new(Meaning, 1);
        *known = runtimes_look_up(kind, string_pool_get(stacks->strings, name));
        g_hash_table_insert(stacks->meanings, key, known);
    }
    meaning_add(meaning, known);
}

static ModuleDefinition describe_module(Stacks *stacks, const char *path)
{
    ModuleDefinition module = {string_pool_add(stacks->strings, path),
                               {.origin = ORIGIN_OWN},
                               runtime_of_binary(path),
                               FALSE};
    add_meaning(stacks, &module.meaning, NAME_MODULE, module.path);
    stacks->has_toolkit |= (module.meaning.traits & TRAIT_TOOLKIT) != 0;
    ModuleKind kind = module.meaning.module_kind;
    stacks->has_users_code |=
        kind == MODULE_INTERPRETER ||
        (kind == MODULE_USERS && module.meaning.origin == ORIGIN_OWN && *path == '/');
    stacks->has_system_program |= kind == MODULE_SYSTEMS && module.meaning.origin == ORIGIN_OWN;
    return module;
}

/* Where the user has run only the system's programs, such as xz, their libraries are their own. */
static Meaning find_module_meaning(Stacks *stacks, const ModuleDefinition *module)
{
    if (stacks->frames->len == 1)
        stacks->owns_libraries = stacks->has_system_program && !stacks->has_users_code;
    Meaning meaning = module->meaning;
    if (stacks->owns_libraries && meaning.origin == ORIGIN_LIBRARY &&
        meaning.module_kind == MODULE_SYSTEMS)
        meaning.origin = ORIGIN_OWN;
    return meaning;
}

static void add_symbol(Stacks *stacks, const DefinitionEvent *event)
{
    LocationDefinition *location = definitions_slot(stacks->locations, event->id);
    if (location && location->symbol_count == 0)
        location->first_symbol = stacks->symbols->len;
    if (!location || location->first_symbol + location->symbol_count != stacks->symbols->len)
        return;
    SymbolDefinition symbol = {string_pool_add(stacks->strings, event->name),
                               string_pool_add(stacks->strings, event->file),
                               string_pool_add(stacks->strings, event->callee),
                               event->line,
                               event->module,
                               event->flag != 0};
    g_array_append_val(stacks->symbols, symbol);
    location->symbol_count++;
    if (g_str_has_prefix(event->name, "__libc_") || g_str_has_prefix(event->name, "__futex_") ||
        g_str_equal(event->name, "start_thread"))
        definitions_get(stacks->modules, ModuleDefinition, location->module)->has_libc = TRUE;
}

void stacks_define(Stacks *stacks, EventType type, const DefinitionEvent *event)
{
    GArray *list = type == EVENT_MODULE  ? stacks->modules
                   : type == EVENT_STACK ? stacks->links
                                         : stacks->locations;
    void *slot = definitions_slot(list, event->id);
    if (slot && type == EVENT_MODULE)
        *(ModuleDefinition *)slot = describe_module(stacks, event->name);
    else if (slot && type == EVENT_LOCATION)
        *(LocationDefinition *)slot =
            (LocationDefinition){.module = event->module, .address = event->address};
    else if (slot && type == EVENT_STACK && event->caller >= 0 && event->caller < event->id)
        *(Link *)slot = (Link){event->caller, event->location, 0};
    else if (slot && type == EVENT_SYMBOL)
        add_symbol(stacks, event);
}

/* The index of `element` in `list`, to which it is added if it is new. */
static guint32 intern(GArray *list, GHashTable *numbers, const void *element)
{
    g_autoptr(GBytes) key = g_bytes_new(element, g_array_get_element_size(list));
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (number)
        return number;
    g_hash_table_insert(numbers, g_steal_pointer(&key), GUINT_TO_POINTER(list->len));
    return g_array_append_vals(list, element, 1)->len - 1;
}

/* Every frame is made here, and gets its meaning: its module's, its file's and its function's. */
static guint32 push(Stacks *stacks, guint32 caller, Frame frame, const ModuleDefinition *module)
{
    Meaning meaning = find_module_meaning(stacks, module);
    const char *file = string_pool_get(stacks->strings, frame.file);
    gboolean is_bare = frame_is_named(&frame) && !frame.file && frame.module;
    if (is_bare && module->has_libc && meaning.origin == ORIGIN_OWN &&
        runtimes_is_libcs(string_pool_get(stacks->strings, frame.function)))
        meaning.origin = ORIGIN_RUNTIME;
    if (is_bare || g_str_has_suffix(file, ".go") || g_str_has_suffix(file, ".s") ||
        g_str_equal(file, "<autogenerated>"))
        add_meaning(stacks, &meaning, is_bare ? NAME_BARE : NAME_GO, frame.function);
    add_meaning(stacks, &meaning, NAME_SOURCE, frame.file);
    if (frame_is_named(&frame))
        add_meaning(stacks, &meaning, NAME_FUNCTION, frame.function);
    if (frame_is_named(&frame) && meaning.origin == ORIGIN_RUNTIME)
        add_meaning(stacks, &meaning, NAME_CALL, frame.function);
    frame.traits |= meaning.traits;
    frame.acts = meaning.acts;
    frame.origin = meaning.origin;
    frame.runtime = module->runtime;
    /* The recorder gives the reason for a cut in place of a line. */
    if (frame.traits & TRAIT_STACK_CUT) {
        frame.traits |= frame.line == CUT_AT_END_OF_COPY   ? TRAIT_END_OF_COPY
                        : frame.line == CUT_WITHOUT_RULES  ? TRAIT_NO_RULES
                        : frame.line == CUT_AT_ABSENT_PAGE ? TRAIT_ABSENT_PAGE
                                                           : 0;
        frame.line = 0;
    }
    frame.lock_kind = meaning.lock_kind;
    frame.api_kind = meaning.api_kind;
    return intern(stacks->nodes, stacks->node_numbers,
                  &(StackNode){caller, intern(stacks->frames, stacks->frame_numbers, &frame)});
}

static Frame make_frame(Stacks *stacks, const LocationDefinition *location,
                        const SymbolDefinition *symbol, gboolean is_inlined)
{
    const ModuleDefinition *module =
        definitions_get(stacks->modules, ModuleDefinition, location->module);
    Frame frame = {symbol->function,
                   module->path,
                   symbol->file,
                   symbol->line,
                   .traits = symbol->spins ? TRAIT_SPIN : 0,
                   .is_inlined = is_inlined};
    if (!frame.function) {
        g_autofree char *name = g_path_get_basename(string_pool_get(stacks->strings, module->path));
        g_autofree char *place =
            g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, location->address);
        /* An address in JIT code means nothing after the run, and would only split its samples. */
        frame.function = string_pool_add(
            stacks->strings, module->meaning.traits & TRAIT_JIT ? "[unnamed JIT code]" : place);
        frame.traits |= TRAIT_UNNAMED;
    }
    return frame;
}

/* Whether two names are one function's, as "__libc_read" and "read", or "pread64" and "pread". */
static gboolean are_aliases(const char *found, const char *called)
{
    gsize stem = strlen(called) - (g_str_has_suffix(called, "64") ? 2 : 0);
    g_autofree char *name = g_strndup(called, stem), *wide = g_strconcat(name, "64", NULL);
    return g_str_has_suffix(found, name) || g_str_has_suffix(found, wide);
}

/* The import that `call` names stays in the stack, though it left by a tail call to `frame`. */
static guint32 push_callee(Stacks *stacks, guint32 node, const SymbolDefinition *call, Frame *frame)
{
    if (frame_is_named(frame) && are_aliases(string_pool_get(stacks->strings, frame->function),
                                             string_pool_get(stacks->strings, call->callee))) {
        frame->function = call->callee;
        return node;
    }
    const ModuleDefinition *module =
        definitions_get(stacks->modules, ModuleDefinition, call->callee_module);
    return push(stacks, node, (Frame){.function = call->callee, .module = module->path},
                module->path ? module : &(ModuleDefinition){.meaning.origin = ORIGIN_LIBRARY});
}

static guint32 push_location(Stacks *stacks, guint32 node, const LocationDefinition *location,
                             const SymbolDefinition *call)
{
    const ModuleDefinition *module =
        definitions_get(stacks->modules, ModuleDefinition, location->module);
    for (guint32 i = MAX(location->symbol_count, 1); i-- > 0;) {
        gboolean is_outermost = i + 1 >= location->symbol_count;
        const SymbolDefinition *symbol =
            definitions_get(stacks->symbols, SymbolDefinition,
                            location->symbol_count ? location->first_symbol + i : 0);
        Frame frame = make_frame(stacks, location, symbol, !is_outermost);
        if (is_outermost && call->callee && location->module)
            node = push_callee(stacks, node, call, &frame);
        node = push(stacks, node, frame, module);
    }
    return node;
}

G_GNUC_NO_INLINE static guint32 resolve_link(Stacks *stacks, Link *link)
{
    g_autoptr(GPtrArray) unresolved = g_ptr_array_new();
    for (; link->location && !link->node; link = definitions_get(stacks->links, Link, link->caller))
        g_ptr_array_add(unresolved, link);
    for (guint i = unresolved->len; i-- > 0; link = unresolved->pdata[i]) {
        Link *inner = unresolved->pdata[i];
        const LocationDefinition *call =
            definitions_get(stacks->locations, LocationDefinition, link->location);
        const SymbolDefinition *symbol =
            definitions_get(stacks->symbols, SymbolDefinition, call->first_symbol);
        inner->node = push_location(
            stacks, link->node,
            definitions_get(stacks->locations, LocationDefinition, inner->location), symbol);
    }
    return link->node;
}

guint32 stacks_resolve(Stacks *stacks, gint64 id)
{
    Link *link = definitions_get(stacks->links, Link, id);
    return link->node || !link->location ? link->node : resolve_link(stacks, link);
}

Frame stacks_describe_location(const Stacks *stacks, gint64 id)
{
    const LocationDefinition *location = definitions_get(stacks->locations, LocationDefinition, id);
    const SymbolDefinition *symbol =
        definitions_get(stacks->symbols, SymbolDefinition, location->first_symbol);
    return (Frame){.function = symbol->function, .file = symbol->file, .line = symbol->line};
}

static gboolean may_be_start_function(const Frame *frame)
{
    return frame->origin != ORIGIN_RUNTIME && frame->origin != ORIGIN_NOTE &&
           !(frame->traits & TRAIT_THREAD_WRAPPER);
}

Text stacks_find_start(const Stacks *stacks, guint32 node, gboolean is_main_thread)
{
    Text outermost = 0, outermost_own = 0;
    for (; node; node = stacks_node(stacks, node)->caller) {
        const Frame *frame = stacks_frame(stacks, node);
        const char *name = string_pool_get(stacks->strings, frame->function);
        if (frame->traits & TRAIT_STACK_CUT)
            return is_main_thread ? outermost : 0;
        if (is_main_thread ? g_str_equal(name, "main") : may_be_start_function(frame))
            outermost = frame->function;
        if (frame->origin == ORIGIN_OWN && outermost == frame->function)
            outermost_own = outermost;
    }
    return outermost_own ? outermost_own : outermost;
}
