/* How close items must be to merge into one. */
#pragma once

#include "bisect.h"
#include "viewer/timeline/states/gaps.h"

typedef struct {
    gint64 step;
    const GArray *whole; /* NULL, or Intervals in order, apart, within which nothing merges */
} Resolution;

/* The time up to which items merge with one that begins at `start`. */
static inline gint64 resolution_reach(Resolution resolution, gint64 start)
{
    const GArray *whole = resolution.whole;
    if (!whole)
        return start + resolution.step;
    guint low = 0, high = whole->len;
    BISECT(low, high, middle, g_array_index(whole, Interval, middle).to <= start);
    return low == whole->len
               ? start + resolution.step
               : CLAMP(g_array_index(whole, Interval, low).from, start, start + resolution.step);
}
