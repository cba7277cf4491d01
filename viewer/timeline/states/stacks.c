#include "stacks.h"

#include <string.h>

#include "viewer/format/kernel-trace.h"
#include "viewer/format/pattern.h"

typedef struct {
    Text path;
    FrameOrigin origin;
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
}

static FrameOrigin origin_of(const char *path)
{
    /* The first match counts. */
    static const struct {
        const char *pattern;
        FrameOrigin origin;
    } rules[] = {
        {"[vdso]", ORIGIN_RUNTIME},
        {"*/libc.so*", ORIGIN_RUNTIME},
        {"*/libc-2*.so", ORIGIN_RUNTIME},
        {"*/libpthread*.so*", ORIGIN_RUNTIME},
        {"*/ld-*.so*", ORIGIN_RUNTIME},
        {"*/liblttng-ust*.so*", ORIGIN_TRACER},
        {"*/cvmarkers-lttng.so", ORIGIN_TRACER},
        {"*/libcvmarkers.so*", ORIGIN_TRACER},
        {"/usr/lib*.so*", ORIGIN_LIBRARY},
        {"/lib*.so*", ORIGIN_LIBRARY},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++)
        if (pattern_matches(rules[i].pattern, path))
            return rules[i].origin;
    return ORIGIN_OWN;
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
}

void stacks_define(Stacks *stacks, EventType type, const DefinitionEvent *event)
{
    GArray *list = type == EVENT_MODULE  ? stacks->modules
                   : type == EVENT_STACK ? stacks->links
                                         : stacks->locations;
    void *slot = definitions_slot(list, event->id);
    stacks->has_gtk |= type == EVENT_MODULE && strstr(event->name, "/libgtk-");
    if (slot && type == EVENT_MODULE)
        *(ModuleDefinition *)slot = (ModuleDefinition){
            string_pool_add(stacks->strings, event->name), origin_of(event->name)};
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

static guint32 push(Stacks *stacks, guint32 caller, const Frame *frame)
{
    return intern(stacks->nodes, stacks->node_numbers,
                  &(StackNode){caller, intern(stacks->frames, stacks->frame_numbers, frame)});
}

static Frame make_frame(Stacks *stacks, const LocationDefinition *location,
                        const SymbolDefinition *symbol, gboolean is_inlined)
{
    const ModuleDefinition *module =
        definitions_get(stacks->modules, ModuleDefinition, location->module);
    Frame frame = {symbol->function, module->path, symbol->file, symbol->line,
                   module->origin,   is_inlined,   symbol->spins};
    if (frame.origin == ORIGIN_OWN &&
        g_str_has_prefix(string_pool_get(stacks->strings, frame.file), "/usr/include/"))
        frame.origin = ORIGIN_LIBRARY;
    if (!frame.function) {
        g_autofree char *name = g_path_get_basename(string_pool_get(stacks->strings, module->path));
        g_autofree char *place =
            g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", name, location->address);
        frame.function = string_pool_add(stacks->strings, place);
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
    if (are_aliases(string_pool_get(stacks->strings, frame->function),
                    string_pool_get(stacks->strings, call->callee))) {
        frame->function = call->callee;
        return node;
    }
    const ModuleDefinition *module =
        definitions_get(stacks->modules, ModuleDefinition, call->callee_module);
    return push(stacks, node,
                &(Frame){call->callee, module->path,
                         .origin = module->path ? module->origin : ORIGIN_LIBRARY});
}

static guint32 push_location(Stacks *stacks, guint32 node, const LocationDefinition *location,
                             const SymbolDefinition *call)
{
    for (guint32 i = MAX(location->symbol_count, 1); i-- > 0;) {
        gboolean is_outermost = i + 1 >= location->symbol_count;
        const SymbolDefinition *symbol =
            definitions_get(stacks->symbols, SymbolDefinition,
                            location->symbol_count ? location->first_symbol + i : 0);
        Frame frame = make_frame(stacks, location, symbol, !is_outermost);
        if (is_outermost && call->callee && location->module)
            node = push_callee(stacks, node, call, &frame);
        node = push(stacks, node, &frame);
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

static gboolean is_thread_plumbing(const Stacks *stacks, const Frame *frame)
{
    const char *name = string_pool_get(stacks->strings, frame->function);
    return frame->origin == ORIGIN_RUNTIME || frame->origin == ORIGIN_NOTE ||
           strstr(string_pool_get(stacks->strings, frame->module), "/libstdc++") ||
           g_str_has_prefix(name, "std::") ||
           g_str_has_prefix(string_pool_get(stacks->strings, frame->file), "/usr/include/");
}

Text stacks_find_start(const Stacks *stacks, guint32 node, gboolean is_main_thread)
{
    Text outermost = 0;
    for (; node; node = stacks_node(stacks, node)->caller) {
        const Frame *frame = stacks_frame(stacks, node);
        const char *name = string_pool_get(stacks->strings, frame->function);
        if (g_str_equal(name, FRAME_CUT))
            return is_main_thread ? outermost : 0;
        if (is_main_thread ? g_str_equal(name, "main") : !is_thread_plumbing(stacks, frame))
            outermost = frame->function;
    }
    return outermost;
}
