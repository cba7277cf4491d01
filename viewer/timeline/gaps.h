/* The stretches in which a CPU's scheduler events were lost. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 from, to;
} Interval;

typedef struct {
    GPtrArray *by_cpu; /* arrays of Interval in order; the first is for an unknown CPU */
    gint64 last_end;
} Gaps;

enum { ANY_CPU = -1 };

/* As the index has them. */
typedef struct {
    Interval time;
    gint64 core;
} Gap;

void gaps_init(Gaps *gaps);
void gaps_clear(Gaps *gaps);
void gaps_add(Gaps *gaps, int cpu, Interval gap);

/* Whether a gap on any CPU ends after `time`. */
static inline gboolean gaps_reach_past(const Gaps *gaps, gint64 time)
{
    return gaps->last_end > time;
}

/* The part of `range` from the first gap in it to the last. Returns FALSE if it has none. */
gboolean gaps_find(const Gaps *gaps, int cpu, Interval range, Interval *hull);
