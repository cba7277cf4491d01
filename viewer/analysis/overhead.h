/* How much the recording itself slowed the program, as an estimate. */
#pragma once

#include "selection.h"

typedef struct {
    gint64 switches, samples, marker_events;       /* of the selected threads */
    gint64 for_switches, for_samples, for_markers; /* the CPU time that each added to them */
    gint64 execution;                              /* all of their CPU time, which includes that */
    gint64 recorder;  /* the recorder's and LTTng's own, which came on top */
    gint64 switch_ns; /* what one switch is taken to cost */
} Overhead;

/* FALSE where it cannot be told: in another tool's trace, and without a count of switches. */
gboolean overhead_estimate(const Selection *selection, Overhead *overhead);

static inline gint64 overhead_sum(const Overhead *overhead)
{
    return MIN(overhead->for_switches + overhead->for_samples + overhead->for_markers,
               overhead->execution);
}

/*
 * The enters, leaves and other markers of the selection that were tracepoints, or could have been.
 */
gint64 overhead_count_marker_events(const Selection *selection);

enum { PLAIN_MARKER_NS = 150 };
