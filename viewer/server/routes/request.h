/*
 * server/routes: a route is a function that writes the answer to one Request. api.c lists them, and
 * docs/reference/viewer.md documents them. They know nothing of HTTP, so the HTML export uses them
 * too.
 *
 * A Request has its own copy of the server's Selection, narrowed by the query's range, hidden
 * threads and provider file. Routes change nothing that is shared, so they may run at once. A route
 * that fails sets a GError, and what it has written is thrown away.
 *
 * The routes for lanes merge items that are shorter than a pixel, so the size of an answer depends
 * on the width of the view, and not on the length of the recording.
 */
#pragma once

#include "viewer/analysis/selection.h"
#include "viewer/output/json-writer.h"

/* A flame chart has up to this many rows. A channel with more rows of spans is drawn compact. */
enum { MOST_CHART_ROWS = 16, MOST_SPAN_ROWS = 6 };

typedef struct {
    Selection selection;
    Interval bounds;         /* the range before the query narrowed it */
    const Tracks *tracks;    /* of the markers that the selection's provider file keeps */
    const Tracks *scenarios; /* as one channel */
    gint64 pixel;            /* what is shorter than this may merge; 0 merges nothing */
    const GArray *whole;     /* NULL, or the Intervals within which nothing merges */
    char *const *source_map;
    const char *argument; /* what follows the route's name and a slash */
    GHashTable *query;
    Json json;
    const char *content_type;
} Request;

gboolean route_recording(Request *request, GError **error);
gboolean route_providers(Request *request, GError **error);
gboolean route_names(Request *request, GError **error);
gboolean route_lanes(Request *request, GError **error);
gboolean route_sums(Request *request, GError **error);
gboolean route_overlaps(Request *request, GError **error);
gboolean route_charts(Request *request, GError **error);
gboolean route_scenarios(Request *request, GError **error);
gboolean route_cores(Request *request, GError **error);
gboolean route_disks(Request *request, GError **error);
gboolean route_counters(Request *request, GError **error);
gboolean route_flows(Request *request, GError **error);
gboolean route_path(Request *request, GError **error);
gboolean route_durations(Request *request, GError **error);
gboolean route_chosen(Request *request, GError **error);
gboolean route_manual(Request *request, GError **error);
gboolean route_segment(Request *request, GError **error);
gboolean route_source(Request *request, GError **error);
gboolean route_place(Request *request, GError **error);
gboolean route_report(Request *request, GError **error);

/* Items merge if they lie within this many pixels. */
static inline Resolution request_resolution(const Request *request, int pixels)
{
    return (Resolution){request->pixel * pixels, request->whole};
}

/* The range, in columns of about `pixels` each. The last may be shorter. */
typedef struct {
    Interval range;
    gint64 step;
    guint count;
} Grid;

static inline Grid request_grid(const Request *request, int pixels)
{
    Interval range = request->selection.range;
    gint64 step = MAX(request->pixel, 1) * pixels;
    return (Grid){range, step, (guint)((range.to - range.from + step - 1) / step)};
}

static inline Interval grid_column(Grid grid, guint column)
{
    gint64 from = grid.range.from + column * grid.step;
    return (Interval){from, MIN(from + grid.step, grid.range.to)};
}

/* The column of a time in the range. */
static inline guint grid_find(Grid grid, gint64 time)
{
    return (guint)((time - grid.range.from) / grid.step);
}

/* The cores that have a lane: all of the machine's, whether seen or not. */
guint32 count_core_lanes(const Recording *recording);

/* Reads "start" and "end", which bound the critical path, and sets the option. */
gboolean request_get_path_range(Request *request, GError **error);

/* How a query names a span. The caller frees it. */
char *span_id(const Timeline *timeline, const Marker *span);

/* These leave their result as it is where the query does not have the parameters. */
gboolean request_get_span(const Request *request, const char *name, const Marker **found,
                          GError **error);
gboolean request_get_choice(const Request *request, Choice *choice, GError **error);

/* Parts of answers. Each writes one value. */
void write_thread(Request *request, const char *key, const Thread *thread);
void write_slices(Request *request, const Thread *thread);
void write_clusters(Request *request, const Tracks *tracks, const Track *track);
void write_overlaps(Request *request, guint32 channel);
void write_chart(Request *request, const Thread *thread, guint rows);
void write_flow(Request *request, const Marker *flow);
void write_frame(Request *request, const Frame *frame);

/* These write members of an object. The first opens it. */
void open_item(Json *json, Interval time, guint64 count);
void write_cause(Request *request, const Segment *segment);

/* "names": as the route, but only those in the selection, since an export must show no others. */
void write_shown_names(Request *request);

/* "threads": those that `marks`, by thread, has. */
void write_marked_threads(Request *request, const guint8 *marks);

/* Writes an array of `count` values. They are made side by side, each with a copy of `request`. */
typedef void (*LaneWriter)(Request *request, gsize number, void *data);
void write_side_by_side(Request *request, const char *key, gsize count, LaneWriter writer,
                        void *data);
