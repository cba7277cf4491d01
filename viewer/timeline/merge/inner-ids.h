/*
 * Finds the thread that wrote a marker. A marker has the ids of its own PID namespace, and the
 * scheduler's events have those of the recorder's. The recorder pairs the two from /proc. A thread
 * that ended before it could is known by the core that its marker came from.
 *
 * Sibling namespaces have the same ids, so the namespace's inode is part of the key. Inodes are
 * reused too, so a pair holds only for its thread's life.
 */
#pragma once

#include "tasks.h"

InnerIds *inner_ids_new(Tasks *tasks);
void inner_ids_free(InnerIds *ids);

void inner_ids_note_recorder(InnerIds *ids, const NamespaceEvent *event);
void inner_ids_note_thread(InnerIds *ids, const NamespaceEvent *event, gint64 time);

/* `occupant` had the core on which this marker, leave or batch was written. It may be NULL. */
void inner_ids_note_occupant(InnerIds *ids, const Event *event, const Task *occupant, gint64 time);

/* The recorder's id for the thread that process `pid` knows as `tid`, as in a join. */
gint32 inner_ids_outer_tid(const InnerIds *ids, gint32 pid, gint32 tid);

/* The recorder's id for a marker's process, or 0 if that is not known. */
gint32 inner_ids_outer_pid(const InnerIds *ids, const MarkerEvent *marker, gint64 time);

/* The thread that wrote a marker, which may arrive after the thread's end. */
Task *inner_ids_settle_writer(InnerIds *ids, const MarkerEvent *marker, gint64 time);

/* The same, with a fast path for a living thread that has written markers with these ids before. */
static inline Task *inner_ids_get_writer(Tasks *tasks, const MarkerEvent *marker, gint64 time)
{
    Task *task = tasks_find(tasks, (gint32)marker->tid);
    if (!task || !task->has_markers || time < task->end || task->process->pid != marker->pid ||
        task->process->pid_ns != marker->pid_ns || task->process->role != ROLE_TARGET)
        return inner_ids_settle_writer(tasks->inner_ids, marker, time);
    task->end = time;
    return task;
}
