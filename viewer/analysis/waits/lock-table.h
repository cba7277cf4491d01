/* Which waits are at a lock, at which, and when each lock changed hands. */
#pragma once

#include "signs.h"
#include "viewer/analysis/selection.h"

/* A thread let go of a lock that another waited for. */
typedef struct {
    gint64 time;
    guint32 thread, stack; /* the thread as a reference */
} Release;

typedef struct {
    guint32 object;     /* one of those that are this lock, or 0 if it is a place */
    guint32 stack;      /* one in which it is taken or released, by the program's code if any is */
    guint32 same_as;    /* the lock that it has been found to be, or 0 */
    gboolean is_shared; /* by several processes */
    GArray *releases;   /* by time */
} Lock;

typedef struct {
    Signs signs;
    guint32 lock; /* of every wait here, or 0 */
    gboolean is_used;
} SiteFacts;

/* Locks are numbered from 1. */
typedef struct {
    const Timeline *timeline;
    GArray *locks, *sites;
    GHashTable *by_waker;  /* by a waker's stack, the lock that it releases */
    GHashTable *by_sample; /* by a sample's stack, the lock that it is taking */
    GHashTable *by_user;   /* by a function of the program, the lock that it waits for most */
} LockTable;

void lock_table_init(LockTable *table, const Timeline *timeline, const Cancellation *cancellation);
void lock_table_clear(LockTable *table);

/* The lock of a wait, or 0. */
guint32 lock_table_find(const LockTable *table, const Segment *segment);

/* All zero for a segment without a site. */
const Signs *lock_table_signs(const LockTable *table, const Segment *segment);

/* The index of the lock's first release at `time` or later, or their count. */
guint lock_find_release(const Lock *lock, gint64 time);

static inline const Lock *lock_table_get(const LockTable *table, guint32 lock)
{
    return &g_array_index(table->locks, Lock, lock);
}

/* The thread that ended a wait, if it is one of the program's. */
static inline const Thread *wait_waker(const Timeline *timeline, const Segment *segment)
{
    const Thread *waker =
        segment->cause == CAUSE_THREAD ? timeline_thread(timeline, segment->other) : NULL;
    return waker && waker->role == ROLE_TARGET ? waker : NULL;
}

#define FOR_EACH_SEGMENT(index, thread)                                                            \
    for (guint64(index) = (thread)->first_segment;                                                 \
         (index) < (thread)->first_segment + (thread)->segment_count; (index)++)
