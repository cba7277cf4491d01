#include "descriptors.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Text name;
    gint64 since;
    guint64 lost; /* events of channels without switches, up to then */
} OpenFile;

struct Descriptors {
    Merge *merge;
    GHashTable *tables; /* by pid, each of OpenFile by descriptor */
    GHashTable *owners; /* by the kernel's address of a table, its pid */
    gboolean sees_closes;
};

Descriptors *descriptors_new(Merge *merge)
{
    Descriptors *descriptors = g_new(Descriptors, 1);
    *descriptors = (Descriptors){
        merge, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL), FALSE};
    return descriptors;
}

void descriptors_free(Descriptors *descriptors)
{
    g_hash_table_unref(descriptors->tables);
    g_hash_table_unref(descriptors->owners);
    g_free(descriptors);
}

/* NULL if none of the process's descriptors has had a name. */
static GHashTable *find_table(const Descriptors *descriptors, gint64 pid)
{
    return g_hash_table_lookup(descriptors->tables, GINT_TO_POINTER(pid));
}

static void put(Descriptors *descriptors, gint64 pid, gint64 fd, const OpenFile *file)
{
    GHashTable *table = find_table(descriptors, pid);
    if (!table) {
        table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(descriptors->tables, GINT_TO_POINTER(pid), table);
    }
    g_hash_table_insert(table, GINT_TO_POINTER(fd), g_memdup2(file, sizeof *file));
}

static void set_name(Descriptors *descriptors, gint64 pid, gint64 fd, Text name)
{
    const Merge *merge = descriptors->merge;
    if (pid > 0 && fd >= 0)
        put(descriptors, pid, fd, &(OpenFile){name, merge->now, merge->facts.lost[LOSS_OTHER]});
}

static gboolean is_at_least(void *fd, G_GNUC_UNUSED void *file, void *first)
{
    return GPOINTER_TO_INT(fd) >= GPOINTER_TO_INT(first);
}

static void forget_from(Descriptors *descriptors, gint32 pid, gint64 first)
{
    GHashTable *table = find_table(descriptors, pid);
    if (table)
        g_hash_table_foreach_remove(table, is_at_least, GINT_TO_POINTER(first));
}

void descriptors_note_table(Descriptors *descriptors, const TaskEvent *event)
{
    if (event->file_table)
        g_hash_table_insert(descriptors->owners,
                            g_memdup2(&event->file_table, sizeof event->file_table),
                            GINT_TO_POINTER(event->pid));
}

void descriptors_note_open_file(Descriptors *descriptors, const DescriptorEvent *event)
{
    gint64 pid =
        event->pid ? event->pid
                   : GPOINTER_TO_INT(g_hash_table_lookup(descriptors->owners, &event->file_table));
    set_name(descriptors, pid, event->fd,
             string_pool_add(&descriptors->merge->strings, event->path));
}

void descriptors_note_fork(Descriptors *descriptors, const ForkEvent *event)
{
    g_hash_table_remove(descriptors->tables, GINT_TO_POINTER(event->child_tid));
    GHashTable *table = find_table(descriptors, event->parent_pid);
    if (!table || event->child_pid != event->child_tid)
        return;
    GHashTableIter files;
    g_hash_table_iter_init(&files, table);
    for (void *fd, *file; g_hash_table_iter_next(&files, &fd, &file);)
        put(descriptors, event->child_pid, GPOINTER_TO_INT(fd), file);
}

/* An exec closes descriptors without an event. The standard streams are meant to outlive it. */
void descriptors_note_exec(Descriptors *descriptors, gint32 pid)
{
    forget_from(descriptors, pid, STDERR_FILENO + 1);
}

static gboolean opens(const CallEvent *call)
{
    static const char *const names[] = {"open", "openat", "openat2", "creat", NULL};
    return g_strv_contains(names, call->name);
}

static gboolean duplicates(const CallEvent *call)
{
    return g_str_has_prefix(call->name, "dup") ||
           (g_str_has_prefix(call->name, "fcntl") &&
            (call->operation == F_DUPFD || call->operation == F_DUPFD_CLOEXEC));
}

/* The trace has no working directories, so a path from there stays relative. */
static Text name_of_opened(Descriptors *descriptors, gint32 pid, const CallEvent *call)
{
    StringPool *strings = &descriptors->merge->strings;
    if (!call->path || !*call->path)
        return 0;
    Text directory = *call->path == '/' ? 0 : descriptors_name(descriptors, pid, call->directory);
    g_autofree char *path = g_build_filename(string_pool_get(strings, directory), call->path, NULL);
    return string_pool_add(strings, path);
}

Text descriptors_enter_call(Descriptors *descriptors, gint32 pid, const CallEvent *call)
{
    if (opens(call))
        return name_of_opened(descriptors, pid, call);
    if (duplicates(call))
        return descriptors_name(descriptors, pid, call->fd);
    /* Another thread can get the number again before the close returns. */
    if (g_str_equal(call->name, "close")) {
        descriptors->sees_closes = TRUE;
        set_name(descriptors, pid, call->fd, 0);
    } else if (g_str_equal(call->name, "close_range")) {
        forget_from(descriptors, pid, call->fd);
    }
    return 0;
}

void descriptors_leave_call(Descriptors *descriptors, gint32 pid, const CallEvent *call, Text name)
{
    if (opens(call) || duplicates(call))
        set_name(descriptors, pid, call->result, name);
}

Text descriptors_name(const Descriptors *descriptors, gint32 pid, gint64 fd)
{
    const Merge *merge = descriptors->merge;
    GHashTable *table = find_table(descriptors, pid);
    const OpenFile *file = table ? g_hash_table_lookup(table, GINT_TO_POINTER(fd)) : NULL;
    Interval gap;
    return file && descriptors->sees_closes && file->lost == merge->facts.lost[LOSS_OTHER] &&
                   !gaps_find(&merge->gaps, ANY_CPU, (Interval){file->since, merge->now}, &gap)
               ? file->name
               : 0;
}
