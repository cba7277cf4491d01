#include "address-space.h"

#include <unistd.h>

#include "maps.h"
#include "viewer/record/clock.h"
#include "viewer/record/jit/jits.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/procfs/proc.h"

/* The kernel reports no unmapping, so a process may have this many more than it really has. */
enum { SPARE_MAPPINGS = 4096 };

struct AddressSpace {
    gint32 pid;
    int thread_count;
    Mappings *mappings;
    int most_mappings; /* with more, those that have gone are looked for */
    Mappings *present; /* what /proc showed at `present_time`, until the changes reach it */
    gint64 present_time;
    GHashTable *read_pages;            /* when each was first read across */
    GHashTable *futexes, *descriptors; /* their objects */
    GHashTable *names;                 /* by descriptor, of those that came with one */
    GHashTable *walked_stacks;
    StackBase bases[2];
    gboolean was_gone; /* its process, at the last renewal */
};

/*
 * /proc names a descriptor as it is now, and the wait was a moment ago. The name is believed only
 * once all changes up to the look have been seen, and none closed the descriptor.
 */
typedef struct {
    gint64 time;
    guint32 object;
    gint32 pid;
    int fd;
    char *name;
} Look;

struct AddressSpaces {
    Catalog *catalog;
    gboolean sees_closes;
    GHashTable *by_pid;
    GQueue changes, looks;
};

static void address_space_free(void *data)
{
    AddressSpace *space = data;
    g_tree_unref(space->mappings);
    g_clear_pointer(&space->present, g_tree_unref);
    g_hash_table_unref(space->read_pages);
    g_hash_table_unref(space->walked_stacks);
    g_hash_table_unref(space->futexes);
    g_hash_table_unref(space->descriptors);
    g_hash_table_unref(space->names);
    g_free(space);
}

static void look_free(void *look)
{
    g_free(((Look *)look)->name);
    g_free(look);
}

AddressSpaces *address_spaces_new(Catalog *catalog, gboolean sees_closes)
{
    AddressSpaces *spaces = g_new(AddressSpaces, 1);
    *spaces =
        (AddressSpaces){.catalog = catalog,
                        .sees_closes = sees_closes,
                        .by_pid = g_hash_table_new_full(NULL, NULL, NULL, address_space_free)};
    return spaces;
}

void address_spaces_free(AddressSpaces *spaces)
{
    if (!spaces)
        return;
    g_queue_clear_full(&spaces->changes, g_free);
    g_queue_clear_full(&spaces->looks, look_free);
    g_hash_table_unref(spaces->by_pid);
    g_free(spaces);
}

AddressSpace *address_spaces_find(const AddressSpaces *spaces, gint32 pid)
{
    return g_hash_table_lookup(spaces->by_pid, GINT_TO_POINTER(pid));
}

static AddressSpace *address_space_new(AddressSpaces *spaces, gint32 pid, Mappings *mappings)
{
    AddressSpace *space = g_new(AddressSpace, 1);
    *space = (AddressSpace){.pid = pid,
                            .thread_count = 1,
                            .mappings = mappings,
                            .most_mappings = SPARE_MAPPINGS,
                            .read_pages = g_hash_table_new(NULL, NULL),
                            .walked_stacks = g_hash_table_new(NULL, NULL),
                            .futexes = g_hash_table_new(NULL, NULL),
                            .descriptors = g_hash_table_new(NULL, NULL),
                            .names = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(spaces->by_pid, GINT_TO_POINTER(pid), space);
    return space;
}

static gboolean is_variable_of(void *address, G_GNUC_UNUSED void *object, void *data)
{
    const Mapping *mapping = data;
    return binary_holds(mapping->binary, GPOINTER_TO_SIZE(address) - mapping->bias);
}

/* A lock of a library that has gone must not lend its name to the next one's. */
static void forget_variables(AddressSpace *space, const Mapping *mapping)
{
    if (mapping->binary->elf)
        g_hash_table_foreach_remove(space->futexes, is_variable_of, (void *)mapping);
}

static void note_hidden(const Mapping *old, const Mapping *by, void *space)
{
    if (old->binary != by->binary || old->bias != by->bias)
        forget_variables(space, old);
}

void address_spaces_adopt(AddressSpaces *spaces, gint32 pid, const GArray *mappings)
{
    AddressSpace *space = address_spaces_find(spaces, pid);
    space = space ? space : address_space_new(spaces, pid, mappings_new());
    space->thread_count = G_MAXINT / 2;
    g_autoptr(GTree) before = g_steal_pointer(&space->mappings);
    space->mappings = mappings_new();
    g_hash_table_remove_all(space->walked_stacks);
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        mappings_add(space->mappings, mapping, NULL, NULL);
        jits_note_file(catalog_jits(spaces->catalog), pid, mapping->binary->path, mapping->from,
                       mapping->to);
    }
    FOR_EACH_MAPPING (node, before) {
        const Mapping *old = mapping_at(node), *now = mappings_find(space->mappings, old->from);
        if (now)
            note_hidden(old, now, space);
        else
            forget_variables(space, old);
    }
    registry_note_process(catalog_registry(spaces->catalog), pid, space->mappings);
}

void address_spaces_drop(AddressSpaces *spaces, gint32 pid)
{
    g_hash_table_remove(spaces->by_pid, GINT_TO_POINTER(pid));
}

void address_spaces_renew(AddressSpaces *spaces)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, spaces->by_pid);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        AddressSpace *space = value;
        /* No exit ends an adopted space, and an exit can be lost. Its samples are read by now. */
        gboolean is_gone = proc_is_gone(space->pid);
        if (is_gone && space->was_gone) {
            g_hash_table_iter_remove(&all);
            continue;
        }
        space->was_gone = is_gone;
        g_hash_table_remove_all(space->futexes);
        g_hash_table_remove_all(space->descriptors);
        g_hash_table_remove_all(space->names);
        g_hash_table_remove_all(space->read_pages);
        g_hash_table_remove_all(space->walked_stacks);
        space->bases[0].count = space->bases[1].count = 0;
        FOR_EACH_MAPPING (node, space->mappings)
            catalog_keep_binary(spaces->catalog, mapping_at(node)->binary);
    }
    for (const GList *link = spaces->changes.head; link; link = link->next)
        if (((const Change *)link->data)->type == CHANGE_MAP)
            catalog_keep_binary(spaces->catalog, ((const Change *)link->data)->mapping.binary);
    g_queue_clear_full(&spaces->looks, look_free);
}

Mapping mapping_new(Catalog *catalog, const CodeRegion *region)
{
    /* The kernel's names for code without a file, such as a JIT's. */
    gboolean is_anonymous = !*region->path || g_str_equal(region->path, "//anon");
    Binary *binary =
        catalog_binary(catalog, is_anonymous ? &(CodeRegion){.path = MODULE_ANONYMOUS} : region);
    guint64 offset = region->inode || *region->build_id ? region->offset : 0;
    return (Mapping){.from = region->from,
                     .to = region->to,
                     .bias = region->from - binary_address_of(binary, offset),
                     .binary = binary};
}

static void map(const AddressSpaces *spaces, AddressSpace *space, const Change *change)
{
    if (space->present && change->time > space->present_time) {
        mappings_keep(space->mappings, space->present);
        g_clear_pointer(&space->present, g_tree_unref);
        space->most_mappings = 2 * g_tree_nnodes(space->mappings) + SPARE_MAPPINGS;
    }
    mappings_add(space->mappings, &change->mapping, note_hidden, space);
    g_hash_table_remove_all(space->walked_stacks);
    if (!space->present && g_tree_nnodes(space->mappings) > space->most_mappings) {
        space->present = maps_read_ranges(catalog_helper(spaces->catalog), space->pid);
        space->present_time = clock_now();
        space->most_mappings *= 2;
    }
}

static void fork_space(AddressSpaces *spaces, const Change *change)
{
    AddressSpace *parent = address_spaces_find(spaces, change->parent_pid);
    if (!parent)
        address_spaces_drop(spaces, change->pid);
    else if (change->pid == change->parent_pid)
        parent->thread_count++;
    else
        address_space_new(spaces, change->pid, mappings_copy(parent->mappings));
}

static gboolean is_closed(void *fd, G_GNUC_UNUSED void *object, void *data)
{
    const Change *change = data;
    return GPOINTER_TO_UINT(fd) >= change->first_fd && GPOINTER_TO_UINT(fd) <= change->last_fd;
}

static void forget_descriptors(G_GNUC_UNUSED void *pid, void *space, G_GNUC_UNUSED void *data)
{
    g_hash_table_remove_all(((AddressSpace *)space)->descriptors);
}

static void apply(AddressSpaces *spaces, Change *change)
{
    AddressSpace *space = address_spaces_find(spaces, change->pid);
    if (change->type == CHANGE_MAP)
        map(spaces, space ? space : address_space_new(spaces, change->pid, mappings_new()), change);
    else if (change->type == CHANGE_FORK)
        fork_space(spaces, change);
    else if (change->type == CHANGE_LOST)
        g_hash_table_foreach(spaces->by_pid, forget_descriptors, NULL);
    else if (!space)
        return;
    else if (change->type == CHANGE_EXEC ||
             (change->type == CHANGE_EXIT && --space->thread_count == 0))
        address_spaces_drop(spaces, change->pid);
    else if (change->type == CHANGE_CLOSE && change->first_fd == change->last_fd)
        g_hash_table_remove(space->descriptors, GUINT_TO_POINTER(change->first_fd));
    else if (change->type == CHANGE_CLOSE)
        g_hash_table_foreach_remove(space->descriptors, is_closed, change);
}

static void announce(const AddressSpaces *spaces, const Change *change)
{
    Registry *registry = catalog_registry(spaces->catalog);
    Jits *jits = catalog_jits(spaces->catalog);
    const AddressSpace *space = address_spaces_find(spaces, change->pid);
    const Mapping *mapping = &change->mapping;
    if (change->type == CHANGE_MAP) {
        registry_note_mapping(registry, change->pid, mapping, space->mappings);
        jits_note_file(jits, change->pid, mapping->binary->path, mapping->from, mapping->to);
    } else if (change->type == CHANGE_FORK) {
        registry_note_fork(registry, change->parent_pid, change->pid,
                           space ? space->mappings : NULL);
        if (space)
            jits_note_fork(jits, change->parent_pid, change->pid, change->time);
    } else if (change->type == CHANGE_EXEC) {
        registry_note_exec(registry, change->pid);
        if (change->is_programs)
            jits_note_exec(jits, change->pid, change->time);
    }
}

static void confirm(AddressSpaces *spaces, const Look *look)
{
    const AddressSpace *space = address_spaces_find(spaces, look->pid);
    if (space && GPOINTER_TO_UINT(g_hash_table_lookup(space->descriptors,
                                                      GINT_TO_POINTER(look->fd))) == look->object)
        catalog_name_object(spaces->catalog, look->object, look->name, 0);
}

void address_spaces_queue(AddressSpaces *spaces, const Change *change)
{
    g_queue_push_tail(&spaces->changes, g_memdup2(change, sizeof *change));
}

void address_spaces_advance(AddressSpaces *spaces, gint64 time)
{
    for (;;) {
        Change *change = g_queue_peek_head(&spaces->changes);
        Look *look = g_queue_peek_head(&spaces->looks);
        if (look && look->time <= time && (!change || look->time < change->time)) {
            confirm(spaces, look);
            look_free(g_queue_pop_head(&spaces->looks));
        } else if (change && change->time <= time) {
            apply(spaces, change);
            announce(spaces, change);
            g_free(g_queue_pop_head(&spaces->changes));
        } else {
            return;
        }
    }
}

StackBase *address_space_base(AddressSpace *space, gboolean is_of_main_thread)
{
    return &space->bases[is_of_main_thread];
}

GHashTable *address_space_walked_stacks(const AddressSpace *space)
{
    return space->walked_stacks;
}

gint32 address_space_pid(const AddressSpace *space)
{
    return space->pid;
}

const Mapping *address_space_find_mapping(const AddressSpace *space, guint64 address)
{
    Mapping *mapping = mappings_find(space->mappings, address);
    if (mapping)
        mapping->was_used = TRUE;
    return mapping;
}

gssize address_space_read_across(AddressSpace *space, Helper *helper, guint64 page, gint64 time,
                                 guint64 address, void *bytes, gsize size)
{
    void *key = GSIZE_TO_POINTER(page);
    gint64 read_at = (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(space->read_pages, key));
    if (read_at && time > read_at && time < read_at + SECOND)
        return -1;
    int memory = helper_open(helper, (TaskQuery){TASK_MEMORY, .tid = space->pid});
    gssize count = memory >= 0 ? pread(memory, bytes, size, (off_t)address) : -1;
    if (memory >= 0)
        close(memory);
    if (time > read_at)
        g_hash_table_insert(space->read_pages, key, GSIZE_TO_POINTER(clock_now()));
    return count;
}

/* The kernel adds " (deleted)" while the old file is mapped, and not for a new one at its path. */
static gboolean shows_path(const AddressSpace *space, const Mapping *mapping)
{
    const Binary *binary = mapping->binary;
    struct stat status;
    gboolean is_deleted = fstat(binary->fd, &status) == 0 && status.st_nlink == 0;
    g_autofree char *link =
        g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                        space->pid, mapping->from, mapping->to);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *expected = g_strconcat(binary->path, is_deleted ? " (deleted)" : "", NULL);
    return g_strcmp0(path, expected) == 0 && !binary_file_has_changed(binary);
}

static gboolean is_in_place(const AddressSpace *space, const Mapping *mapping, int memory)
{
    guint64 address = mapping->binary->build_id_address;
    return address ? binary_has_build_id_at(mapping->binary, memory, address + mapping->bias)
                   : shows_path(space, mapping);
}

void address_space_watch(AddressSpace *space, int memory)
{
    FOR_EACH_MAPPING (node, space->mappings) {
        Mapping *mapping = mapping_at(node);
        /* The vDSO stays, and ours stands for it. */
        mapping->is_watched =
            mapping->binary->elf && !mapping->binary->image && is_in_place(space, mapping, memory);
    }
}

gboolean address_space_is_outdated(AddressSpace *space, int memory)
{
    gboolean is_outdated = FALSE;
    FOR_EACH_MAPPING (node, space->mappings) {
        Mapping *mapping = mapping_at(node);
        is_outdated |=
            mapping->is_watched && mapping->was_used && !is_in_place(space, mapping, memory);
        mapping->was_used = FALSE;
    }
    return is_outdated;
}

guint32 address_spaces_futex(AddressSpaces *spaces, AddressSpace *space, guint64 address)
{
    guint32 object =
        GPOINTER_TO_UINT(g_hash_table_lookup(space->futexes, GSIZE_TO_POINTER(address)));
    if (object)
        return object;
    object = catalog_new_object(spaces->catalog, space->pid, OBJECT_FUTEX, address);
    g_hash_table_insert(space->futexes, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(object));
    /* A binary's variables follow its code. */
    const Mapping *mapping = mappings_find_below(space->mappings, address);
    if (mapping && binary_holds(mapping->binary, address - mapping->bias))
        catalog_note_global(spaces->catalog, object, mapping->binary, address - mapping->bias);
    return object;
}

guint32 address_spaces_descriptor(AddressSpaces *spaces, AddressSpace *space, gint32 tid, int fd)
{
    guint32 object = GPOINTER_TO_UINT(g_hash_table_lookup(space->descriptors, GINT_TO_POINTER(fd)));
    if (object || fd < 0)
        return object;
    object = catalog_new_object(spaces->catalog, space->pid, OBJECT_DESCRIPTOR, fd);
    g_hash_table_insert(space->descriptors, GINT_TO_POINTER(fd), GUINT_TO_POINTER(object));

    /* The thread may have ended since, or may have outlived its leader. */
    const gint32 tasks[] = {tid, space->pid};
    Helper *helper = catalog_helper(spaces->catalog);
    char *name = NULL;
    for (gsize i = 0; spaces->sees_closes && !name && i < G_N_ELEMENTS(tasks); i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/fd/%d", space->pid, tasks[i], fd);
        name = g_file_read_link(path, NULL);
        if (!name && helper)
            name = helper_read(helper, (TaskQuery){TASK_DESCRIPTOR, tasks[i], .descriptor = fd});
    }
    Look look = {clock_now(), object, space->pid, fd, name};
    if (name)
        g_queue_push_tail(&spaces->looks, g_memdup2(&look, sizeof look));
    return object;
}

guint32 address_spaces_named_descriptor(AddressSpaces *spaces, AddressSpace *space, int fd,
                                        const char *name)
{
    void *key = GINT_TO_POINTER(fd);
    guint32 object = GPOINTER_TO_UINT(g_hash_table_lookup(space->descriptors, key));
    if (object && g_strcmp0(g_hash_table_lookup(space->names, key), name) == 0)
        return object;
    object = catalog_new_object(spaces->catalog, space->pid, OBJECT_DESCRIPTOR, fd);
    if (*name)
        catalog_name_object(spaces->catalog, object, name, 0);
    g_hash_table_insert(space->descriptors, key, GUINT_TO_POINTER(object));
    g_hash_table_insert(space->names, key, g_strdup(name));
    return object;
}
