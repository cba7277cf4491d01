/* What some spans spent more time on than the typical ones of their kind. */
#pragma once

#include "delays.h"

/* The times are means over a group's spans. */
typedef struct {
    DelayKey key;
    const Delay *delay; /* of the slow spans; NULL if only the typical ones have it */
    gint64 slow, typical;
    gboolean is_backlog; /* a wait for other spans' usual work, in a queue or for a core */
} Difference;

typedef enum {
    TAIL_UNFINISHED, /* one span that was never left, or whose start was overwritten */
    TAIL_ALONE,      /* there are too few to compare with */
    TAIL_ORDINARY,   /* not slower than the typical ones */
    TAIL_ONE_CAUSE,
    TAIL_VARIES, /* more of the same work */
    TAIL_MIXED,
} TailShape;

typedef struct {
    const DelayContext *context;
    const Kind *kind;
    Delays *slow;
    const Marker *slowest;
    gint64 slow_mean, typical_mean; /* the second is 0 without typical spans */
    GArray *differences;            /* the one that matters most is first; they sum to the means */

    TailShape shape;
    const Difference *lead; /* the cause, or the largest part; NULL for spans of no length */
    gint64 explained;       /* the extra time that has the same root */
    gboolean has_followers; /* a part of that is spent in the queue behind it */
    gboolean
        is_backlog; /* the time explained is all of the backlog, and the lead its largest part */
    gboolean is_detached;  /* the slow spans lie far beyond nearly all others */
    const Frame *function; /* of execution that is spread over several: the one that calls them */
} Tail;

/* The spans around the median, among the shortest `count`, which is 1 or more. */
Delays *tail_sum_typical(const DelayContext *context, const Kind *kind, guint count);

/* The same among all, to compare some of them with. NULL if there are too few. */
Delays *tail_sum_peers(const DelayContext *context, const Kind *kind);

/* `typical` may be NULL. The result borrows the context and the kind. */
Tail *tail_compare(const DelayContext *context, const Kind *kind, const Marker *const *spans,
                   gsize count, const Delays *typical);

/* The slowest `percent` of a kind that has two finished spans or more. With 0, the default. */
Tail *tail_of_kind(const DelayContext *context, const Kind *kind, double percent);

Tail *tail_of_span(const DelayContext *context, const Kind *kind, const Marker *span);

void tail_free(Tail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tail, tail_free)

/* What a delay comes down to. Those of one root are one cause, in a queue or not. */
DelayKey delay_root(const Delay *delay);

static inline gint64 difference_extra(const Difference *difference)
{
    return difference->slow - difference->typical;
}
