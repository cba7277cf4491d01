/* Goes through the shown threads' segments in order of time. A step costs O(log threads). */
#pragma once

#include "viewer/analysis/selection.h"

/* The thread's life in the range is over. */
#define SWEEP_ENDED G_MAXUINT64

typedef struct {
    gint64 time;
    guint32 thread;
    guint64 index; /* of the segment that begins, or SWEEP_ENDED */
} Change;

typedef struct {
    const Selection *selection;
    Change *heap;
    guint count;
} Sweep;

void sweep_init(Sweep *sweep, const Selection *selection);
void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

/* The range's end, after the last change. */
gint64 sweep_next_time(const Sweep *sweep);

/* There must be one before the range's end. */
Change sweep_take(Sweep *sweep);
