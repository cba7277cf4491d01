/*
 * The time in which the tracer stalled the program: a thread waited for it, and no other thread was
 * running or runnable. LTTng's start-up wait varies by tens of milliseconds, so comparisons leave
 * it out.
 */
#pragma once

#include "segment-walk.h"

/* Disjoint Intervals in order. There are none if the selection shows the tracer. */
GArray *tracer_stalls_find(const Selection *selection);

/* The length of `time` without the stalls. */
gint64 tracer_stalls_deduct(const GArray *stalls, Interval time);

/* Whether the walk is at a wait for a tracer that is hidden. */
gboolean tracer_is_awaited(const SegmentWalk *walk);
