#include "task-ids.h"

#include <sys/stat.h>

#include "viewer/format/kernel-trace.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_NAMESPACE_INODE 0xeffffffcU

typedef struct {
    gint32 local;
    gint64 time;
} EndedTask;

struct TaskIds {
    gboolean nested;
    GHashTable *local_by_global;
    GHashTable *ended_by_global;
    GHashTable *child_by_parent;
};

gboolean pid_namespace_is_nested(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != INITIAL_NAMESPACE_INODE;
}

TaskIds *task_ids_new(void)
{
    TaskIds *ids = g_new0(TaskIds, 1);
    ids->nested = pid_namespace_is_nested();
    ids->local_by_global = g_hash_table_new(NULL, NULL);
    ids->ended_by_global = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ids->child_by_parent = g_hash_table_new(NULL, NULL);
    return ids;
}

void task_ids_free(TaskIds *ids)
{
    if (!ids)
        return;
    g_hash_table_unref(ids->local_by_global);
    g_hash_table_unref(ids->ended_by_global);
    g_hash_table_unref(ids->child_by_parent);
    g_free(ids);
}

gint32 task_ids_local(const TaskIds *ids, gint64 global)
{
    if (!ids->nested || global == 0)
        return (gint32)global;
    gint32 local =
        GPOINTER_TO_INT(g_hash_table_lookup(ids->local_by_global, GINT_TO_POINTER(global)));
    return local ? local : (gint32)(FOREIGN_ID_BASE + global);
}

gint32 task_ids_local_at(const TaskIds *ids, gint64 global, gint64 time)
{
    const EndedTask *ended = g_hash_table_lookup(ids->ended_by_global, GINT_TO_POINTER(global));
    return ended && time <= ended->time ? ended->local : task_ids_local(ids, global);
}

void task_ids_pair(TaskIds *ids, gint64 global, gint32 local)
{
    if (ids->nested && local > 0)
        g_hash_table_insert(ids->local_by_global, GINT_TO_POINTER(global), GINT_TO_POINTER(local));
}

void task_ids_end(TaskIds *ids, gint64 global, gint64 time)
{
    void *local;
    if (!ids->nested ||
        !g_hash_table_steal_extended(ids->local_by_global, GINT_TO_POINTER(global), NULL, &local))
        return;
    EndedTask *ended = g_new(EndedTask, 1);
    *ended = (EndedTask){GPOINTER_TO_INT(local), time};
    g_hash_table_insert(ids->ended_by_global, GINT_TO_POINTER(global), ended);
}

void task_ids_forget_ended(TaskIds *ids)
{
    g_hash_table_remove_all(ids->ended_by_global);
}

void task_ids_expect_child(TaskIds *ids, gint32 parent, gint32 child)
{
    if (ids->nested)
        g_hash_table_insert(ids->child_by_parent, GINT_TO_POINTER(parent), GINT_TO_POINTER(child));
}

void task_ids_pair_child(TaskIds *ids, gint32 parent, gint64 global)
{
    void *child;
    if (ids->nested &&
        g_hash_table_steal_extended(ids->child_by_parent, GINT_TO_POINTER(parent), NULL, &child))
        task_ids_pair(ids, global, GPOINTER_TO_INT(child));
}
