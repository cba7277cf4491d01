/*
 * What is drawn over the threads' lanes. The route "path" gives the critical path of a range, as
 * each thread's stretches of it that are in view. The route "flows" gives the flows that have ended
 * and cross the view: all of them, or those of one thread at one time.
 */
#include "query.h"
#include "request.h"
#include "viewer/analysis/reports/reports.h"

typedef struct {
    Interval time;
    guint32 thread;
} Stretch;

/* A thread's stretches merge across a gap of less than a pixel, whoever has the path in between. */
static GArray *find_stretches(const Request *request, const Table *path)
{
    gsize thread = table_column(path, "thread"), start = table_column(path, "start_ns"),
          duration = table_column(path, "duration_ns");
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    g_autofree guint *latest = g_new0(guint, request->selection.timeline->thread_count);
    for (gsize row = 0; row < path->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        path->make_row(path, row, cells);
        Stretch next = {{cells[start].integer, cells[start].integer + cells[duration].integer},
                        cells[thread].integer};
        Stretch *last = latest[next.thread]
                            ? &g_array_index(stretches, Stretch, latest[next.thread] - 1)
                            : NULL;
        if (last && next.time.from - last->time.to <= request->pixel)
            last->time.to = next.time.to;
        else
            latest[next.thread] = g_array_append_val(stretches, next)->len;
    }
    return stretches;
}

gboolean request_get_path_range(Request *request, GError **error)
{
    Interval *range = &request->selection.options.path_range;
    *range = request->bounds;
    return query_get_integer(request->query, "start", (Interval){0, G_MAXINT64}, &range->from,
                             error) &&
           query_get_integer(request->query, "end", (Interval){range->from, G_MAXINT64}, &range->to,
                             error);
}

gboolean route_path(Request *request, GError **error)
{
    Selection *selection = &request->selection;
    gint64 thread = -1;
    if (!request_get_path_range(request, error) ||
        !query_get_integer(request->query, "thread",
                           (Interval){0, (gint64)selection->timeline->thread_count - 1}, &thread,
                           error) ||
        !request_get_span(request, "span", &selection->options.span, error))
        return FALSE;
    if (thread >= 0)
        selection->options.thread = (guint32)thread + 1;
    g_autoptr(Table) path = report_critical_path(selection);
    g_autoptr(GArray) stretches = find_stretches(request, path);

    json_open(&request->json, NULL, '[');
    for (guint i = 0; i < stretches->len; i++) {
        open_item(&request->json, g_array_index(stretches, Stretch, i).time, 1);
        json_integer(&request->json, "thread", g_array_index(stretches, Stretch, i).thread);
        json_close(&request->json, '}');
    }
    json_close(&request->json, ']');
    return TRUE;
}

void write_flow(Request *request, const Marker *flow)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    open_item(json, (Interval){flow->start, flow->start + flow->duration}, 1);
    json_integer(json, "thread", timeline->channels[flow->channel].thread);
    json_integer(json, "receiver", (gint64)flow->receiver - 1);
    json_text(json, "text", timeline_text(timeline, flow->text));
    json_close(json, '}');
}

/* `near` is a thread's number, and the first and last time at which the flow may touch it. */
static gboolean is_near(const Timeline *timeline, const Marker *flow, const gint64 near[3])
{
    gint64 end = flow->start + flow->duration;
    return (timeline->channels[flow->channel].thread == near[0] && flow->start >= near[1] &&
            flow->start <= near[2]) ||
           (flow->receiver == near[0] + 1 && end >= near[1] && end <= near[2]);
}

gboolean route_flows(Request *request, GError **error)
{
    enum { MOST_FLOWS = 2000 };
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    gint64 near[3] = {-1}, room = MOST_FLOWS;
    if (!query_get_tuple(request->query, "near", near, G_N_ELEMENTS(near), error) ||
        !query_get_integer(request->query, "limit", (Interval){0, G_MAXINT64}, &room, error))
        return FALSE;
    near[0] = MIN(near[0], G_MAXINT32);

    Json *json = &request->json;
    json_open(json, NULL, '[');
    for (gsize i = timeline_find_flow(timeline,
                                      selection->range.from - timeline->facts->longest_flow),
               end = timeline_find_flow(timeline, selection->range.to + 1);
         i < end && room > 0; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (!flow->receiver || !selection->is_shown[flow->receiver - 1] ||
            (near[0] >= 0 && !is_near(timeline, flow, near)) ||
            !selection_has_marker(selection, flow))
            continue;
        room--;
        write_flow(request, flow);
    }
    json_close(json, ']');
    return TRUE;
}
