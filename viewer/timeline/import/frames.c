#include "frames.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol-files.h"

#define FRAME_MISSING "[frame missing]"

typedef struct {
    guint64 base, size, bias;
    Text path, build_id;
} Mapping;

/* A process's mapped binaries. Two address spaces with the same version have the same mappings. */
typedef struct {
    guint64 version;
    GArray *mappings;
} Space;

typedef struct {
    guint32 id;
    const Names *names; /* NULL if its file is not here */
} Module;

typedef struct {
    guint32 id;
    gboolean hides_caller;
} Location;

/* The versions that no process's space has. */
enum { KERNEL_VERSION, EMPTY_VERSION };

struct Frames {
    Stacks *stacks;
    GHashTable *spaces; /* by pid */
    guint64 last_version;
    GHashTable *modules, *locations; /* by a text */
    GHashTable *named;               /* of NamedStack, by a version and the addresses */
};

static void space_free(void *space)
{
    g_array_unref(((Space *)space)->mappings);
    g_free(space);
}

Frames *frames_new(Stacks *stacks)
{
    Frames *frames = g_new(Frames, 1);
    *frames = (Frames){.stacks = stacks,
                       .spaces = g_hash_table_new_full(NULL, NULL, NULL, space_free),
                       .last_version = EMPTY_VERSION,
                       .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .locations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       .named = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                      (GDestroyNotify)g_bytes_unref, g_free)};
    return frames;
}

void frames_free(Frames *frames)
{
    g_hash_table_unref(frames->spaces);
    g_hash_table_unref(frames->modules);
    g_hash_table_unref(frames->locations);
    g_hash_table_unref(frames->named);
    g_free(frames);
}

static Space *find_space(const Frames *frames, gint64 pid)
{
    return g_hash_table_lookup(frames->spaces, GINT_TO_POINTER(pid));
}

static Space *add_space(Frames *frames, gint64 pid, Space space)
{
    Space *added = g_memdup2(&space, sizeof space);
    g_hash_table_insert(frames->spaces, GINT_TO_POINTER(pid), added);
    return added;
}

void frames_note_mapping(Frames *frames, gint32 pid, const MappingEvent *event)
{
    StringPool *strings = frames->stacks->strings;
    Space *space = find_space(frames, pid);
    if (!space)
        space = add_space(frames, pid, (Space){0, g_array_new(FALSE, FALSE, sizeof(Mapping))});
    space->version = ++frames->last_version;
    for (guint i = space->mappings->len; i-- > 0;) {
        Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        if (mapping->base == (guint64)event->base && event->build_id)
            mapping->build_id = string_pool_add(strings, event->build_id);
        else if (mapping->base == (guint64)event->base)
            g_array_remove_index(space->mappings, i);
    }
    if (event->path)
        g_array_append_vals(space->mappings,
                            &(Mapping){event->base, event->size,
                                       event->is_relocated ? event->base : 0,
                                       string_pool_add(strings, event->path), 0},
                            1);
}

void frames_note_fork(Frames *frames, const ForkEvent *event)
{
    const Space *parent = find_space(frames, event->parent_pid);
    if (parent && event->child_pid == event->child_tid)
        add_space(frames, event->child_pid,
                  (Space){parent->version, g_array_copy(parent->mappings)});
    else
        frames_note_exec(frames, (gint32)event->child_tid);
}

void frames_note_exec(Frames *frames, gint32 pid)
{
    g_hash_table_remove(frames->spaces, GINT_TO_POINTER(pid));
}

static const Mapping *find_mapping(const Space *space, guint64 address)
{
    for (guint i = space ? space->mappings->len : 0; i-- > 0;) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        if (address - mapping->base < mapping->size)
            return mapping;
    }
    return NULL;
}

static const Module *get_module(Frames *frames, SymbolFiles *symbols, const Mapping *mapping)
{
    Stacks *stacks = frames->stacks;
    g_autofree char *key = g_strdup_printf("%u %u", mapping->path, mapping->build_id);
    Module *module = g_hash_table_lookup(frames->modules, key);
    if (module)
        return module;
    g_autofree char *path = g_strdup(string_pool_get(stacks->strings, mapping->path));
    module = g_new(Module, 1);
    *module = (Module){
        stacks->modules->len,
        symbol_files_open(symbols, path, string_pool_get(stacks->strings, mapping->build_id))};
    stacks_define(stacks, EVENT_MODULE, &(DefinitionEvent){.id = module->id, .name = path});
    g_hash_table_insert(frames->modules, g_steal_pointer(&key), module);
    return module;
}

/* Takes `key`. Sets `is_new` if it had to define the location, which then has no symbol yet. */
static Location *get_location(Frames *frames, char *key, guint32 module, guint64 address,
                              gboolean *is_new)
{
    g_autofree char *own_key = key;
    Location *location = g_hash_table_lookup(frames->locations, key);
    *is_new = !location;
    if (location)
        return location;
    location = g_new(Location, 1);
    *location = (Location){frames->stacks->locations->len, FALSE};
    stacks_define(
        frames->stacks, EVENT_LOCATION,
        &(DefinitionEvent){.id = location->id, .module = module, .address = (gint64)address});
    g_hash_table_insert(frames->locations, g_steal_pointer(&own_key), location);
    return location;
}

static void define_symbol(Frames *frames, const Location *location, const char *function,
                          const char *file, int line)
{
    stacks_define(
        frames->stacks, EVENT_SYMBOL,
        &(DefinitionEvent){
            .id = location->id, .name = function, .file = file, .line = line, .callee = ""});
}

static const Location *locate_name(Frames *frames, const char *name)
{
    gboolean is_new;
    const Location *location = get_location(frames, g_strdup(name), 0, 0, &is_new);
    if (is_new)
        define_symbol(frames, location, name, "", 0);
    return location;
}

/*
 * lttng-modules walks frame pointers, on x86 alone. A function whose CFA is relative to the stack
 * pointer has not set the frame pointer, which is still its caller's. So the walk skips that
 * caller.
 */
static gboolean hides_caller(const Names *names, guint64 address)
{
    enum { I386_STACK_POINTER = 4, X86_64_STACK_POINTER = 7 };
    Binary *binary = (Binary *)names->binary;
    Dwarf_Frame *frame = binary_find_frame(binary, NULL, address);
    Dwarf_Op *rule;
    size_t length;
    gboolean hides =
        frame && dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1 &&
        rule->atom == DW_OP_bregx &&
        rule->number ==
            (gelf_getclass(binary->elf) == ELFCLASS32 ? I386_STACK_POINTER : X86_64_STACK_POINTER);
    free(frame);
    return hides;
}

static void name_location(Frames *frames, Location *location, const Names *names, guint64 address)
{
    g_autoptr(GArray) sources = names_find_frames(names, address);
    for (guint i = 0; i < sources->len; i++) {
        const SourceFrame *source = &g_array_index(sources, SourceFrame, i);
        g_autofree char *function = symbol_readable_name(source->function ? source->function : "");
        define_symbol(frames, location, function, source->file ? source->file : "", source->line);
    }
    location->hides_caller = hides_caller(names, address);
}

static const Location *locate_code(Frames *frames, SymbolFiles *symbols, const Space *space,
                                   guint64 address, gboolean is_return)
{
    const Mapping *mapping = find_mapping(space, address);
    if (!mapping) {
        g_autofree char *bare = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
        return locate_name(frames, bare);
    }
    const Module *module = get_module(frames, symbols, mapping);
    guint64 offset = address - mapping->bias - is_return;
    gboolean is_new;
    Location *location =
        get_location(frames, g_strdup_printf("%u %" G_GINT64_MODIFIER "x", module->id, offset),
                     module->id, offset, &is_new);
    if (is_new && module->names)
        name_location(frames, location, module->names, offset);
    return location;
}

static guint32 push(Frames *frames, guint32 caller, const Location *location)
{
    DefinitionEvent link = {
        .id = frames->stacks->links->len, .caller = caller, .location = location->id};
    stacks_define(frames->stacks, EVENT_STACK, &link);
    return link.id;
}

/* The entry for these addresses. Its call is NULL if it is new. */
static NamedStack *get_named(Frames *frames, guint64 version, const Addresses *addresses)
{
    guint64 words[ADDRESSES_MAX + 1] = {version};
    memcpy(words + 1, addresses->at, addresses->count * sizeof *words);
    g_autoptr(GBytes) key = g_bytes_new(words, (addresses->count + 1) * sizeof *words);
    NamedStack *named = g_hash_table_lookup(frames->named, key);
    if (!named) {
        named = g_new0(NamedStack, 1);
        g_hash_table_insert(frames->named, g_steal_pointer(&key), named);
    }
    return named;
}

NamedStack frames_name_kernel_stack(Frames *frames, const CallStacks *stacks)
{
    NamedStack *named = get_named(frames, KERNEL_VERSION, &stacks->kernel);
    if (named->call)
        return *named;
    Chain chain = {.count = 0};
    if (stacks->kernel.count > 0)
        symbol_files_name_chain(stacks->symbols, &stacks->kernel, &chain);
    for (int i = chain.count; i-- > 0;)
        named->stack = push(frames, named->stack, locate_name(frames, chain.names[i]));
    named->call = g_intern_string(chain_system_call(&chain));
    return *named;
}

NamedStack frames_name_user_stack(Frames *frames, gint32 pid, const CallStacks *stacks)
{
    const Space *space = find_space(frames, pid);
    NamedStack *named = get_named(frames, space ? space->version : EMPTY_VERSION, &stacks->user);
    for (guint i = named->call ? 0 : stacks->user.count; i-- > 0;) {
        guint64 address = stacks->user.at[i];
        if (address == 0)
            continue;
        const Location *location =
            address == G_MAXUINT64 || address == G_MAXUINT32
                ? locate_name(frames, FRAME_CUT)
                : locate_code(frames, stacks->symbols, space, address, i > 0);
        if (location->hides_caller && named->stack)
            named->stack = push(frames, named->stack, locate_name(frames, FRAME_MISSING));
        named->stack = push(frames, named->stack, location);
    }
    named->call = "";
    return *named;
}
