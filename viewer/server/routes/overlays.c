/*
 * What is drawn over the threads' lanes. The route "path" gives the critical path of a range, as
 * each thread's stretches of it that are in view. The route "flows" gives the flows that have ended
 * and cross the view, thinned out where there are many.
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
        if (next.time.to < request->selection.range.from ||
            next.time.from > request->selection.range.to)
            continue;
        if (last && next.time.from - last->time.to <= request->pixel)
            last->time.to = next.time.to;
        else
            latest[next.thread] = g_array_append_val(stretches, next)->len;
    }
    return stretches;
}

gboolean route_path(Request *request, GError **error)
{
    Selection whole = request->selection;
    gint64 thread = -1;
    whole.range = request->bounds;
    if (!query_get_integer(request->query, "start", (Interval){0, G_MAXINT64}, &whole.range.from,
                           error) ||
        !query_get_integer(request->query, "end", (Interval){whole.range.from, G_MAXINT64},
                           &whole.range.to, error) ||
        !query_get_integer(request->query, "thread",
                           (Interval){0, (gint64)whole.timeline->thread_count - 1}, &thread,
                           error) ||
        !request_get_span(request, "span", &whole.options.span, error))
        return FALSE;
    if (thread >= 0)
        whole.options.thread = (guint32)thread + 1;
    g_autoptr(Table) path = report_critical_path(&whole);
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

enum { MOST_UNTHINNED = 200, THINNED_PIXELS = 8 };

static gboolean is_drawn(const Selection *selection, const Marker *flow)
{
    return flow->receiver && selection->is_shown[flow->receiver - 1] &&
           selection_has_marker(selection, flow);
}

gboolean route_flows(Request *request, G_GNUC_UNUSED GError **error)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    gsize first =
        timeline_find_flow(timeline, selection->range.from - timeline->facts->longest_flow);
    gsize end = timeline_find_flow(timeline, selection->range.to + 1), total = 0;
    for (gsize i = first; i < end; i++)
        total += is_drawn(selection, &timeline->markers[timeline->flows[i]]);

    Json *json = &request->json;
    gint64 gap = total > MOST_UNTHINNED ? request->pixel * THINNED_PIXELS : 0, next = G_MININT64;
    json_open(json, NULL, '[');
    for (gsize i = first; i < end; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (flow->start < next || !is_drawn(selection, flow))
            continue;
        next = flow->start + gap;
        open_item(json, (Interval){flow->start, flow->start + flow->duration}, 1);
        json_integer(json, "thread", timeline->channels[flow->channel].thread);
        json_integer(json, "receiver", (gint64)flow->receiver - 1);
        json_text(json, "text", timeline_text(timeline, flow->text));
        json_close(json, '}');
    }
    json_close(json, ']');
    return TRUE;
}
