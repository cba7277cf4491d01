/*
 * The program's counters as graphs. A plot is one process's counter of one series and name,
 * whichever threads set it. A view of it costs a binary search and a short scan for each pixel.
 */
#pragma once

#include "model.h"
#include "viewer/timeline/states/gaps.h"

enum { PLOT_BLOCK = 64 };

typedef struct {
    double least, most;
} Extremes;

typedef struct {
    guint32 channel; /* one of those that set it */
    Text name;
    guint32 first, count; /* in `order` */
    Extremes extremes;
} Plot;

typedef struct {
    const Marker *markers;
    const Plot *plots;
    gsize count;
    const guint32 *order;   /* indexes of markers with finite values, by plot and then by time */
    const Extremes *blocks; /* of each PLOT_BLOCK of `order` */
} Plots;

/* Fills the three arrays, which are of Plot, guint32 and Extremes. */
void plots_build(const Marker *markers, guint32 count, const Channel *channels,
                 const Thread *threads, GArray *built[3]);

/* The first place in `order` at which the plot is set at `time` or later, or one past its last. */
guint32 plots_find(const Plots *plots, const Plot *plot, gint64 time);

/* The lowest and highest values from place `from` to before `to`. The range must not be empty. */
Extremes plots_extremes(const Plots *plots, guint32 from, guint32 to);

static inline const Marker *plots_at(const Plots *plots, guint32 place)
{
    return &plots->markers[plots->order[place]];
}
