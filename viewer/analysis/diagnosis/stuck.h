/* Threads that can never go on, as the end of the recording shows them. */
#pragma once

#include "viewer/analysis/waits/waits.h"

typedef struct {
    /* By thread: the holder of its lock or the thread that it joins, as a reference. */
    guint32 *awaited;
    guint32 *cycle;   /* by thread: 0, or the reference of the first thread of its cycle */
    gint64 *since;    /* by thread: from when it is stuck, in a cycle, behind one or in a hang; or
                         G_MAXINT64 */
    gint64 all_since; /* from when every thread is, or G_MAXINT64 */
    gboolean has_cycle;
    gboolean hangs;          /* no thread can go on, and no cycle is proved */
    gboolean is_interlocked; /* in that hang, several wait for locks whose holders are not known */
} Stuck;

void stuck_init(Stuck *stuck, const Waits *waits);
void stuck_clear(Stuck *stuck);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stuck, stuck_clear)

static inline gboolean stuck_is_deadlocked(const Stuck *stuck, gsize thread, gint64 time)
{
    return stuck->cycle[thread] && time >= stuck->since[thread];
}

static inline guint64 thread_last_segment(const Thread *thread)
{
    return thread->first_segment + thread->segment_count - 1;
}
