/* Visits the segments of a selection, thread by thread. */
#pragma once

#include "selection.h"
#include "viewer/analysis/tables/tally.h"

typedef struct {
    const Selection *selection;
    guint next_thread;
    guint64 next_index;

    const Thread *thread;
    guint64 index;
    const Segment *segment;
    Interval time; /* cut to the selection's range */
} SegmentWalk;

/* Begin with only `selection` set. Returns FALSE at the end. */
gboolean segment_walk_next(SegmentWalk *walk);

static inline Example segment_walk_example(const SegmentWalk *walk)
{
    return (Example){walk->time, timeline_reference(walk->selection->timeline, walk->thread)};
}
