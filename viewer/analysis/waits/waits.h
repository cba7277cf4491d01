/*
 * analysis/waits: what each wait means: a lock in the way, the world outside, or nothing to do.
 *
 * signs.c reads what a stack's names say. lock-table.c decides which waits are at which lock: by
 * those names, on the waiter's side and the waker's, and by behaviour (turns.c). holders.c says who
 * held a lock meanwhile, and what it did. waits.c puts it together.
 *
 * - It is worked out once for the whole recording, so a wait means the same in every selection.
 * - A lock is an object. Where each thread sleeps on one of its own, it is a place in the code.
 */
#pragma once

#include "lock-table.h"

typedef enum {
    WAIT_NONE, /* the segment is no wait */
    WAIT_LOCK,
    WAIT_IDLE, /* for another of the program's threads: at a queue, a barrier, a join or a pipe */
    WAIT_DISK,
    WAIT_PAGING,
    WAIT_INPUT, /* for a socket, a terminal or a poll */
    WAIT_SLEEP,
    WAIT_BLOCKING, /* one of the last two, inside a task of an async runtime */
    WAIT_COLLECTOR,
    WAIT_UI,
    WAIT_TRACER,
    WAIT_STOPPED, /* from outside, or behind a lock whose holder is */
    WAIT_UNKNOWN,
} WaitKind;

typedef struct {
    Timeline timeline; /* a copy, whose names may be short or full */
    LockTable locks;
    gint64 sample_period;
    guint32 *samples;     /* their indexes, by thread and then by time */
    gsize *first_samples; /* by thread, and one more for the end */
} Waits;

/* A reference. It is incomplete if the selection has been cancelled. */
Waits *waits_get(const Selection *selection);
void waits_unref(Waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waits, waits_unref)

/* The place in `samples` of a thread's first sample in `time`. `*end` is one past its last. */
gsize waits_find_samples(const Waits *waits, const Thread *thread, Interval time, gsize *end);

WaitKind waits_kind(const Waits *waits, const Thread *thread, guint64 index);

/* Whether this idle wait was ended for something that came from outside the program, or a timer. */
gboolean waits_ends_by_prompt(const Waits *waits, const Thread *thread, guint64 index);

gboolean waits_is_at_barrier(const Waits *waits, const Segment *segment);

/* In a parallel runtime, whose threads wait alike for a barrier and for an item. */
gboolean waits_is_in_scheduler(const Waits *waits, const Segment *segment);

static inline const WaitObject *wait_object(const Timeline *timeline, const Segment *segment)
{
    return &timeline->objects[timeline->sites[segment->site].object];
}

/* Whether it is for a socket or a poll, at which a request or its answer arrives. */
static inline gboolean wait_is_for_message(const Timeline *timeline, const Segment *segment)
{
    ApiKind api = timeline->sites[segment->site].api_kind;
    guint32 traits = wait_object(timeline, segment)->traits;
    return segment->state == STATE_IO && !(traits & TRAIT_PIPE) &&
           (api == API_ACCEPT || api == API_EPOLL || api == API_PEER || (traits & TRAIT_ENDPOINT));
}
