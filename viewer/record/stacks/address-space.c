#include "address-space.h"

#include <errno.h>
#include <signal.h>

#include "viewer/record/clock.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/procfs/proc.h"

struct AddressSpace {
    gint32 pid;
    int thread_count;
    GArray *mappings;                  /* newest last; a newer one hides what it covers */
    GHashTable *futexes, *descriptors; /* their objects */
    GHashTable *names;                 /* by descriptor, of those that came with one */
    gboolean was_gone;                 /* its process, at the last renewal */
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
    g_array_unref(space->mappings);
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

static AddressSpace *address_space_new(AddressSpaces *spaces, gint32 pid)
{
    AddressSpace *space = g_new(AddressSpace, 1);
    *space = (AddressSpace){pid,
                            1,
                            g_array_new(FALSE, FALSE, sizeof(Mapping)),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            FALSE};
    g_hash_table_insert(spaces->by_pid, GINT_TO_POINTER(pid), space);
    return space;
}

static gboolean is_variable_of(void *address, G_GNUC_UNUSED void *object, void *data)
{
    const Mapping *mapping = data;
    return binary_holds(mapping->binary, GPOINTER_TO_SIZE(address) - mapping->bias);
}

/* A lock of a library that has gone must not lend its name to the next one's. */
static void forget_variables(AddressSpace *space, Mapping *mapping)
{
    if (mapping->binary->elf)
        g_hash_table_foreach_remove(space->futexes, is_variable_of, mapping);
}

static gboolean has_mapping(const GArray *mappings, const Mapping *wanted)
{
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping->binary == wanted->binary && mapping->bias == wanted->bias)
            return TRUE;
    }
    return FALSE;
}

void address_spaces_adopt(AddressSpaces *spaces, gint32 pid, const GArray *mappings)
{
    AddressSpace *space = address_spaces_find(spaces, pid);
    space = space ? space : address_space_new(spaces, pid);
    space->thread_count = G_MAXINT / 2;
    for (guint i = 0; i < space->mappings->len; i++) {
        Mapping *old = &g_array_index(space->mappings, Mapping, i);
        if (old->binary->elf && !has_mapping(mappings, old))
            forget_variables(space, old);
    }
    g_array_append_vals(g_array_set_size(space->mappings, 0), mappings->data, mappings->len);
    registry_note_process(catalog_registry(spaces->catalog), pid, mappings);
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
        ProcStat stat;
        gboolean is_gone =
            (kill(space->pid, 0) < 0 && errno == ESRCH) ||
            (proc_is_ours() && proc_read_stat(space->pid, &stat) && proc_has_ended(&stat));
        if (is_gone && space->was_gone) {
            g_hash_table_iter_remove(&all);
            continue;
        }
        space->was_gone = is_gone;
        g_hash_table_remove_all(space->futexes);
        g_hash_table_remove_all(space->descriptors);
        g_hash_table_remove_all(space->names);
        for (guint i = 0; i < space->mappings->len; i++)
            catalog_keep_binary(spaces->catalog, g_array_index(space->mappings, Mapping, i).binary);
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
        catalog_binary(catalog, is_anonymous ? &(CodeRegion){.path = "[anonymous]"} : region);
    guint64 offset = region->inode || *region->build_id ? region->offset : 0;
    return (Mapping){.from = region->from,
                     .to = region->to,
                     .bias = region->from - binary_address_of(binary, offset),
                     .binary = binary};
}

static void map(AddressSpace *space, const Mapping *mapping)
{
    for (guint i = space->mappings->len; i-- > 0;) {
        Mapping *old = &g_array_index(space->mappings, Mapping, i);
        if (old->from < mapping->from || old->to > mapping->to)
            continue;
        if (old->binary != mapping->binary)
            forget_variables(space, old);
        g_array_remove_index(space->mappings, i);
    }

    g_array_append_vals(space->mappings, mapping, 1);
}

static void fork_space(AddressSpaces *spaces, const Change *change)
{
    AddressSpace *parent = address_spaces_find(spaces, change->parent_pid);
    if (!parent)
        address_spaces_drop(spaces, change->pid);
    else if (change->pid == change->parent_pid)
        parent->thread_count++;
    else
        g_array_append_vals(address_space_new(spaces, change->pid)->mappings,
                            parent->mappings->data, parent->mappings->len);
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
        map(space ? space : address_space_new(spaces, change->pid), &change->mapping);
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

static void tell_registry(const AddressSpaces *spaces, const Change *change)
{
    Registry *registry = catalog_registry(spaces->catalog);
    if (change->type == CHANGE_MAP)
        registry_note_mapping(registry, change->pid,
                              address_spaces_find(spaces, change->pid)->mappings);
    else if (change->type == CHANGE_FORK)
        registry_note_fork(registry, change->parent_pid, change->pid);
    else if (change->type == CHANGE_EXEC)
        registry_note_exec(registry, change->pid);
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
            tell_registry(spaces, change);
            g_free(g_queue_pop_head(&spaces->changes));
        } else {
            return;
        }
    }
}

const Mapping *address_space_find_mapping(const AddressSpace *space, guint64 address)
{
    for (guint i = space->mappings->len; i-- > 0;) {
        Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        if (address >= mapping->from && address < mapping->to) {
            mapping->was_used = TRUE;
            return mapping;
        }
    }
    return NULL;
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
    for (guint i = 0; i < space->mappings->len; i++) {
        Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        /* The vDSO stays, and ours stands for it. */
        mapping->is_watched =
            mapping->binary->elf && !mapping->binary->image && is_in_place(space, mapping, memory);
    }
}

gboolean address_space_is_outdated(AddressSpace *space, int memory)
{
    gboolean is_outdated = FALSE;
    for (guint i = 0; i < space->mappings->len; i++) {
        Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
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
    for (guint i = space->mappings->len; i-- > 0;) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        if (binary_holds(mapping->binary, address - mapping->bias)) {
            catalog_note_global(spaces->catalog, object, mapping->binary, address - mapping->bias);
            break;
        }
    }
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
    catalog_name_object(spaces->catalog, object, name, 0);
    g_hash_table_insert(space->descriptors, key, GUINT_TO_POINTER(object));
    g_hash_table_insert(space->names, key, g_strdup(name));
    return object;
}
