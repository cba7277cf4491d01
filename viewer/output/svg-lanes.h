/* What is drawn along the time axis: a thread's states, and a row of markers. */
#pragma once

#include "svg-writer.h"
#include "viewer/timeline/timeline.h"

/* The last flag and its count reach past the plot, as far as PLOT_OVERHANG. */
enum { PLOT_LEFT = 240, PLOT_WIDTH = 1110, PLOT_OVERHANG = 48 };
enum { THREAD_HEIGHT = 26 };

typedef struct {
    GString *svg;
    const Timeline *timeline;
    Interval range; /* never empty */
} Plot;

/* The fills refer to svg_definitions. */
extern const char *const svg_state_fills[STATES];
extern const char svg_definitions[];

/* A time outside the range is at the plot's edge. */
int plot_x(const Plot *plot, gint64 time);

void plot_states(const Plot *plot, const Thread *thread, int top);

/* Returns the row's height. */
int plot_markers(const Plot *plot, const Tracks *tracks, const Track *track, int top);
