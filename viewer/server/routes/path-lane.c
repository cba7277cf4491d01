/* The route "path": the critical path of a range, as the stretches of it that each thread has in
 * view. */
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
                           (Interval){0, (gint64)whole.timeline->thread_count - 1}, &thread, error))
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
