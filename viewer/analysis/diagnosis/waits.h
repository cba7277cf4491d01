/* What each wait means for the cores: a lock in the way, the world outside, or nothing to do. */
#pragma once

#include "viewer/analysis/selection.h"

typedef enum {
    WAIT_NONE, /* the segment is no wait */
    WAIT_LOCK,
    WAIT_IDLE, /* for another of the program's threads: at a queue, a barrier, a join or a pipe */
    WAIT_DISK,
    WAIT_PAGING,
    WAIT_INPUT, /* for a socket, a terminal or a poll */
    WAIT_SLEEP,
    WAIT_UI,
    WAIT_TRACER,
    WAIT_STOPPED, /* from outside, or behind a lock whose holder is */
    WAIT_UNKNOWN,
} WaitKind;

typedef struct {
    const Selection *selection;
    GHashTable *locks;      /* the objects that threads take turns at */
    GHashTable *lock_users; /* by a function of the program, the lock that it waits for most */
} Waits;

void waits_init(Waits *waits, const Selection *selection);
void waits_clear(Waits *waits);

WaitKind waits_kind(const Waits *waits, const Thread *thread, guint64 index);

/* Whether this idle wait was ended for something that came from outside the program, or a timer. */
gboolean waits_ends_by_prompt(const Waits *waits, const Thread *thread, guint64 index);

static inline const WaitObject *wait_object(const Timeline *timeline, const Segment *segment)
{
    return &timeline->objects[timeline->sites[segment->site].object];
}

/* The thread that ended a wait, if it is one of the program's. */
static inline const Thread *wait_waker(const Timeline *timeline, const Segment *segment)
{
    const Thread *waker =
        segment->cause == CAUSE_THREAD ? timeline_thread(timeline, segment->other) : NULL;
    return waker && waker->role == ROLE_TARGET ? waker : NULL;
}
