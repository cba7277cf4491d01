/*
 * Who held a lock, and what it did. Whoever releases a lock has held it since the release before,
 * so the holder of a long wait is found past the other waiters that the lock went through.
 */
#pragma once

#include "viewer/analysis/tables/tally.h"
#include "waits.h"

/* One thread's hold of a lock, within some time. */
typedef struct {
    const Lock *lock;
    Interval within, time;
    guint next;
    const Release *release;
} Hold;

/* Call hold_next() before the first is read. It returns FALSE after the last. */
Hold hold_first(const Waits *waits, guint32 number, Interval time);
gboolean hold_next(Hold *hold);

/* The parts of a key in the tallies below. Both `total` and `count` are time. */
enum { DEED_THREAD, DEED_STACK };

/* Adds what a thread did: its samples, and its waits. */
void waits_add_deeds(const Waits *waits, const Thread *thread, Interval time, Tally *deeds);

/* The same, for the holders of `lock`. */
void holders_add_deeds(const Waits *waits, guint32 lock, Interval time, Tally *deeds);

/* The same, over all the time that any of `waited` covers. It sorts those Intervals. */
void holders_add_all_deeds(const Waits *waits, guint32 lock, GArray *waited, Tally *deeds);

/* The heaviest stack at the place that has the most time, or 0. */
guint32 deeds_find_stack(const Timeline *timeline, const Tally *deeds);

typedef struct {
    guint32 thread; /* as a reference; 0 if it is not known, or the wait is at no lock */
    guint32 stack;  /* without a sample or a wait meanwhile, the one in which it let go */
} Holder;

/* The one that held the lock for most of a wait. */
Holder holders_find(const Waits *waits, const Thread *thread, guint64 index);
