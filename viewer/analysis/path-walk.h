/* The chain of segments that set the length of a selection. */
#pragma once

#include "selection.h"

typedef struct {
    const Thread *thread;
    const Segment *segment; /* NULL for a span's time in the queue of `thread` */
    Interval time;
    gboolean is_inferred; /* no flow marks that queue */
} Step;

/*
 * Of Step, the latest first. It ends on the thread of the options, or follows their span, or ends
 * on the thread that ends last.
 */
GArray *path_walk(const Selection *selection);
