/*
 * The part of the merge for a recording that is the last window of a longer one.
 *
 * Its markers reach back further than it does, or on some CPUs less far. Those from before the time
 * at which all are there are held back. Of them, only the spans that last into the window are kept.
 */
#pragma once

#include "merge.h"

Window *window_new(Merge *merge);
void window_free(Window *window);

/* Returns whether it has consumed the event, which the merge then skips. */
gboolean window_take(Window *window, const Event *event);

/* Comes before spans_finish(). */
void window_finish(Window *window);
