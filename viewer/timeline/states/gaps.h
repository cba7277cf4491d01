/* The stretches in which a CPU's scheduler events were lost. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 from, to;
} Interval;

typedef struct {
    GPtrArray *by_cpu; /* arrays of Interval in order; the first is for an unknown CPU */
    gint64 last_end;
    GArray *switches; /* by CPU: the time of its last switch, or -1 */
    GArray *doubts;   /* of Gap: from the start or a gap, up to a switch that a thread left by */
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

/* Each Gap that begins before `end`, by CPU and then by time. */
GArray *gaps_list(const Gaps *gaps, gint64 end);

static inline gint64 gaps_last_switch(const Gaps *gaps, int cpu)
{
    return (guint)cpu < gaps->switches->len ? g_array_index(gaps->switches, gint64, cpu) : -1;
}

void gaps_note_doubtful_switch(Gaps *gaps, int cpu, gboolean was_busy, gint64 now);

static inline void gaps_note_switch(Gaps *gaps, int cpu, gboolean was_busy, gint64 now)
{
    if (gaps_last_switch(gaps, cpu) > gaps->last_end)
        g_array_index(gaps->switches, gint64, cpu) = now;
    else
        gaps_note_doubtful_switch(gaps, cpu, was_busy, now);
}

/* Whether a gap on any CPU ends after `time`. */
static inline gboolean gaps_reach_past(const Gaps *gaps, gint64 time)
{
    return gaps->last_end > time;
}

/* The part of `range` from the first gap in it to the last. Returns FALSE if it has none. */
gboolean gaps_find(const Gaps *gaps, int cpu, Interval range, Interval *hull);
