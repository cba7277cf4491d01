/* The chain of segments that set the length of a selection. */
#pragma once

#include "selection.h"

typedef struct {
    const Thread *thread;
    const Segment *segment;
    Interval time;
} Step;

/* Of Step, the latest first. It ends on the thread of the options, or on the one that ends last. */
GArray *path_walk(const Selection *selection);
