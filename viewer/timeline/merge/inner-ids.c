#include "inner-ids.h"

/* For a marker or a pair whose namespace could not be read. */
enum { ANY_NAMESPACE = 0 };

/* A thread's ids in its own namespace, and in the recorder's. */
typedef struct Pair {
    guint32 pid_ns;
    gint32 inner_pid, inner_tid, pid, tid;
    gint64 since;
    const struct Pair *earlier; /* with the same namespace and inner tid */
} Pair;

struct InnerIds {
    Tasks *tasks;
    GPtrArray *pairs;
    IdMap by_inner_tid; /* the latest of each namespace, and of ANY_NAMESPACE */
    IdMap by_tid;
    IdMap unpaired_threads, unpaired_processes;
};

InnerIds *inner_ids_new(Tasks *tasks)
{
    InnerIds *ids = g_new(InnerIds, 1);
    *ids = (InnerIds){.tasks = tasks, .pairs = g_ptr_array_new_with_free_func(g_free)};
    id_map_init(&ids->by_inner_tid);
    id_map_init(&ids->by_tid);
    id_map_init(&ids->unpaired_threads);
    id_map_init(&ids->unpaired_processes);
    return ids;
}

void inner_ids_free(InnerIds *ids)
{
    g_ptr_array_unref(ids->pairs);
    id_map_clear(&ids->by_inner_tid);
    id_map_clear(&ids->by_tid);
    id_map_clear(&ids->unpaired_threads);
    id_map_clear(&ids->unpaired_processes);
    g_free(ids);
}

static gint64 key_of(gint64 pid_ns, gint64 id)
{
    return (gint64)((guint64)(guint32)pid_ns << 32 | (guint32)id);
}

static gboolean holds_at(const InnerIds *ids, const Pair *pair, gint64 time)
{
    const Task *task = tasks_find_life(ids->tasks, pair->tid, time);
    /* A pair can be dated before its thread's first event, when the id is still another's. */
    if (!task || (task->has_ended && task->end < pair->since))
        return TRUE;
    return (!task->has_ended || time <= task->end) &&
           (!task->process || task->process->pid == pair->pid);
}

static const Pair *find_pair(const InnerIds *ids, gint64 pid_ns, gint64 inner_pid, gint64 inner_tid,
                             gint64 time)
{
    const Pair *pair = id_map_get(&ids->by_inner_tid, key_of(pid_ns, inner_tid));
    while (pair && pair->earlier && pair->since > time)
        pair = pair->earlier;
    if (pair && pair->inner_pid == inner_pid && holds_at(ids, pair, time))
        return pair;
    pair = id_map_get(&ids->by_inner_tid, key_of(ANY_NAMESPACE, inner_tid));
    return pair && pair->pid_ns == ANY_NAMESPACE && pair->inner_pid == inner_pid &&
                   holds_at(ids, pair, time)
               ? pair
               : NULL;
}

static void add_pair(InnerIds *ids, Pair pair)
{
    const Pair *known = find_pair(ids, pair.pid_ns, pair.inner_pid, pair.inner_tid, pair.since);
    if (known && known->tid == pair.tid && known->pid_ns == pair.pid_ns)
        return;
    Pair *added = g_memdup2(&pair, sizeof pair);
    g_ptr_array_add(ids->pairs, added);
    if (pair.pid_ns != ANY_NAMESPACE)
        added->earlier = id_map_set(&ids->by_inner_tid, key_of(pair.pid_ns, pair.inner_tid), added);
    id_map_set(&ids->by_inner_tid, key_of(ANY_NAMESPACE, pair.inner_tid), added);
    id_map_set(&ids->by_tid, pair.tid, added);
}

void inner_ids_note_recorder(InnerIds *ids, const NamespaceEvent *event)
{
    ids->tasks->own_pid_ns = (guint32)event->pid_ns;
}

void inner_ids_note_thread(InnerIds *ids, const NamespaceEvent *event, gint64 time)
{
    add_pair(ids, (Pair){(guint32)event->pid_ns, (gint32)event->inner_pid, (gint32)event->inner_tid,
                         (gint32)event->pid, (gint32)event->tid, time, NULL});
}

/* A thread can lose its core while it writes, so the next one there must fit what is known. */
static gboolean could_be_writer(const InnerIds *ids, const Task *occupant, const Pair *pair)
{
    if (occupant->has_markers || occupant->has_ended ||
        task_leads_process(occupant) != (pair->inner_pid == pair->inner_tid))
        return FALSE;
    const Pair *leader;
    if (pair->pid_ns == ANY_NAMESPACE) {
        leader = id_map_get(&ids->by_tid, pair->pid);
        if (leader)
            return leader->inner_pid == pair->inner_pid;
    } else {
        leader = find_pair(ids, pair->pid_ns, pair->inner_pid, pair->inner_pid, pair->since);
    }
    return leader ? leader->pid == pair->pid : occupant->process->role == ROLE_TARGET;
}

void inner_ids_note_occupant(InnerIds *ids, const Event *event, const Task *occupant, gint64 time)
{
    gboolean is_batch = event->type == EVENT_BATCH;
    Pair seen = {.pid_ns = (guint32)(is_batch ? event->batch.pid_ns : event->marker.pid_ns),
                 .inner_pid = (gint32)(is_batch ? event->batch.pid : event->marker.pid),
                 .inner_tid = (gint32)(is_batch ? event->batch.tid : event->marker.tid)};
    if (!ids->tasks->own_pid_ns || seen.pid_ns == ids->tasks->own_pid_ns || !occupant ||
        !occupant->process)
        return;

    /* Where an inode is missing, only the core tells sibling namespaces apart. */
    Pair *own = id_map_get(&ids->by_tid, occupant->tid);
    if (own && own->inner_tid == seen.inner_tid && own->inner_pid == seen.inner_pid &&
        (own->pid_ns == ANY_NAMESPACE || seen.pid_ns == ANY_NAMESPACE)) {
        id_map_set(&ids->by_inner_tid, key_of(ANY_NAMESPACE, own->inner_tid), own);
        return;
    }
    seen.pid = occupant->process->pid;
    seen.tid = occupant->tid;
    seen.since = occupant->start;
    if (seen.tid != seen.inner_tid &&
        (seen.pid_ns == ANY_NAMESPACE ||
         !find_pair(ids, seen.pid_ns, seen.inner_pid, seen.inner_tid, time)) &&
        could_be_writer(ids, occupant, &seen))
        add_pair(ids, seen);
}

gint32 inner_ids_outer_tid(const InnerIds *ids, gint32 pid, gint32 tid)
{
    const Pair *leader = id_map_get(&ids->by_tid, pid);
    const Pair *pair = leader ? id_map_get(&ids->by_inner_tid, key_of(leader->pid_ns, tid)) : NULL;
    return pair && pair->pid == pid ? pair->tid : tid;
}

/* Whether the marker's ids are also valid in the recorder's PID namespace. */
static gboolean ids_stand(const InnerIds *ids, const MarkerEvent *marker, gint64 time)
{
    if (ids->tasks->own_pid_ns && marker->pid_ns != ANY_NAMESPACE)
        return marker->pid_ns == ids->tasks->own_pid_ns;
    const Task *task = tasks_find_life(ids->tasks, (gint32)marker->tid, time);
    if (task && task->process &&
        (task->process->pid != marker->pid || task->process->role == ROLE_SYSTEM))
        return FALSE;
    if (ids->tasks->own_pid_ns)
        return (task && task->process && task->process->role == ROLE_TARGET) ||
               !find_pair(ids, ANY_NAMESPACE, marker->pid, marker->tid, time);

    /* In a trace of markers alone, the first namespace to use a pid keeps it. */
    const Process *process = tasks_find_process(ids->tasks, (gint32)marker->pid, time);
    return !process || !process->pid_ns || process->pid_ns == marker->pid_ns ||
           (task && task->is_scheduled);
}

gint32 inner_ids_outer_pid(const InnerIds *ids, const MarkerEvent *marker, gint64 time)
{
    if (ids_stand(ids, marker, time))
        return (gint32)marker->pid;
    const Pair *pair = find_pair(ids, marker->pid_ns, marker->pid, marker->tid, time);
    if (!pair)
        pair = find_pair(ids, marker->pid_ns, marker->pid, marker->pid, time);
    return pair ? pair->pid : 0;
}

/*
 * For a thread that is known only from its markers. It keeps its inner ids, except that its outer
 * pid is used if that is known.
 */
static Task *get_unpaired(InnerIds *ids, const MarkerEvent *marker, gint64 time)
{
    /* A namespace's inode is larger than any pid, so the two kinds of key cannot collide. */
    gint64 scope = marker->pid_ns != ANY_NAMESPACE ? marker->pid_ns : marker->pid;
    Process *process = tasks_find_process(ids->tasks, inner_ids_outer_pid(ids, marker, time), time);
    if (!process)
        process = id_map_get(&ids->unpaired_processes, key_of(scope, marker->pid));
    if (!process) {
        process = tasks_new_unlisted_process(ids->tasks, (gint32)marker->pid);
        id_map_set(&ids->unpaired_processes, key_of(scope, marker->pid), process);
    }
    Task *task = id_map_get(&ids->unpaired_threads, key_of(scope, marker->tid));
    if (!task || task->process != process) {
        task = tasks_new_unlisted(ids->tasks, process, (gint32)marker->tid);
        id_map_set(&ids->unpaired_threads, key_of(scope, marker->tid), task);
    }
    return task;
}

Task *inner_ids_settle_writer(InnerIds *ids, const MarkerEvent *marker, gint64 time)
{
    gboolean stands = ids_stand(ids, marker, time);
    const Pair *pair =
        stands ? NULL : find_pair(ids, marker->pid_ns, marker->pid, marker->tid, time);
    Task *task = NULL;
    if (stands)
        task = tasks_get_life(ids->tasks, (gint32)marker->pid, (gint32)marker->tid, time);
    else if (pair)
        task = tasks_get_life(ids->tasks, pair->pid, pair->tid, time);
    if (!task)
        task = get_unpaired(ids, marker, time);
    else if (stands)
        task->process->pid_ns = (guint32)marker->pid_ns;

    /*
     * Only the recorded program can write to our session, so it is a target even if its fork event
     * was lost.
     */
    task->process->role = ROLE_TARGET;
    task->has_markers = TRUE;
    tasks_start(ids->tasks, task, time);
    if (!task->has_ended)
        task->end = MAX(task->end, time);
    return task;
}
