#include "namespaces.h"

#include "viewer/timeline/states/states.h"

struct Namespaces {
    Merge *merge;
    GHashTable *inner_tids; /* by tid, for the threads that have another */
    GHashTable *writers;    /* by inner pid and tid, the last thread that was seen to have them */
};

Namespaces *namespaces_new(Merge *merge)
{
    Namespaces *namespaces = g_new(Namespaces, 1);
    *namespaces = (Namespaces){merge, g_hash_table_new(NULL, NULL),
                               g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return namespaces;
}

void namespaces_free(Namespaces *namespaces)
{
    g_hash_table_unref(namespaces->inner_tids);
    g_hash_table_unref(namespaces->writers);
    g_free(namespaces);
}

/* The state dump has an event for each level, the innermost first. */
void namespaces_note_id(Namespaces *namespaces, gint64 tid, gint64 inner_tid)
{
    if (!inner_tid || inner_tid == tid)
        return;
    namespaces->merge->has_inner_tids = TRUE;
    if (!g_hash_table_contains(namespaces->inner_tids, GINT_TO_POINTER(tid)))
        g_hash_table_insert(namespaces->inner_tids, GINT_TO_POINTER(tid),
                            GINT_TO_POINTER(inner_tid));
}

void namespaces_note_birth(Namespaces *namespaces, gint64 tid, gint64 inner_tid)
{
    g_hash_table_remove(namespaces->inner_tids, GINT_TO_POINTER(tid));
    namespaces_note_id(namespaces, tid, inner_tid);
}

/*
 * Many namespaces have the same ids, so the thread on the event's core decides. A thread can move
 * while it writes, and then the last one with its ids is taken.
 */
static const Task *find_inner(Namespaces *namespaces, const Task *occupant, gint64 pid, gint64 tid)
{
    guint64 key = (guint64)(guint32)pid << 32 | (guint32)tid;
    const Task *last = g_hash_table_lookup(namespaces->writers, &key);
    if (!occupant || tid != GPOINTER_TO_INT(g_hash_table_lookup(namespaces->inner_tids,
                                                                GINT_TO_POINTER(occupant->tid))))
        return last && !last->has_ended && !(occupant && occupant->tid == tid) ? last : NULL;
    if (last != occupant)
        g_hash_table_insert(namespaces->writers, g_memdup2(&key, sizeof key), (void *)occupant);
    return occupant;
}

const Task *namespaces_find_writer(Namespaces *namespaces, int cpu, gint64 pid, gint64 tid)
{
    const Merge *merge = namespaces->merge;
    if (!tid)
        return states_occupant(merge->states, cpu);
    const Task *inner = g_hash_table_size(namespaces->inner_tids) > 0
                            ? find_inner(namespaces, states_occupant(merge->states, cpu), pid, tid)
                            : NULL;
    return inner || pid ? inner : tasks_find(&merge->tasks, (gint32)tid);
}
