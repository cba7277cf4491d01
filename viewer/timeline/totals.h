/*
 * The zoom summaries. Every SUMMARY_STEP segments, the index has the running totals of that thread
 * so far. The totals of any range of a thread are then the difference of two binary searches and
 * two short scans, exactly, at every zoom level.
 */
#pragma once

#include "timeline.h"

enum { SUMMARY_STEP = 32 };

struct Totals {
    gint64 ns[STATES];
    gint64 switches, preemptions, migrations;
};

/* Fills the thread's part of `summaries`, which has room for one more than segment_count /
 * SUMMARY_STEP. */
void totals_summarize(const Timeline *timeline, const Thread *thread, Totals *summaries);

/* `sign` is 1 or -1. */
void totals_add(Totals *sum, const Totals *part, int sign);

Totals totals_between(const Timeline *timeline, const Thread *thread, Interval range);

/* One segment, or several that are too short to tell apart. */
typedef struct {
    Interval time;
    guint64 first_segment, count;
    Totals totals;
} Slice;

/* Appends a thread's Slices in `range`. Segments that begin and end within `resolution` merge. */
void totals_slice(const Timeline *timeline, const Thread *thread, Interval range,
                  Resolution resolution, GArray *slices);
