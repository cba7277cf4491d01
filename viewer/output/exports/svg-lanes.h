/* What is drawn along the time axis: a thread's states, and a row of markers. */
#pragma once

#include "svg-writer.h"
#include "viewer/timeline/timeline.h"

/* The last flag and its count reach past the canvas, as far as CANVAS_OVERHANG. */
enum { CANVAS_LEFT = 240, CANVAS_WIDTH = 1110, CANVAS_OVERHANG = 48 };
enum { THREAD_HEIGHT = 26 };

typedef struct {
    GString *svg;
    const Timeline *timeline;
    Interval range; /* never empty */
} Canvas;

/* The fills refer to svg_definitions. */
extern const char *const svg_state_fills[STATES];
extern const char svg_definitions[];

/* A time outside the range is at the canvas's edge. */
int canvas_x(const Canvas *canvas, gint64 time);

void canvas_states(const Canvas *canvas, const Thread *thread, int top);

/* Returns the row's height. */
int canvas_markers(const Canvas *canvas, const Tracks *tracks, const Track *track, int top);
