/* How much detail an exported page has. */
#pragma once

#include "viewer/analysis/selection.h"

typedef struct {
    gint64 pixel;  /* what is shorter may merge; 0 if everything fits */
    GArray *whole; /* the Intervals, in order and apart, in which nothing merges */
} Budget;

/* The findings' examples and the slowest spans are kept whole, as far as half of the items go. */
Budget budget_plan(const Selection *selection, const Tracks *tracks);

/* Whether some of `time` is kept whole. */
gboolean budget_touches(const Budget *budget, Interval time);
