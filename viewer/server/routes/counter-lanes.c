/* The route "counters": each counter's values, merged to suit the pixels. */
#include "query.h"
#include "request.h"

/* It begins with the value that holds at the left edge. An item's value holds until the next. */
static void write_points(Request *request, const Plot *plot)
{
    const Plots *plots = &request->selection.timeline->plots;
    Interval range = request->selection.range;
    Json *json = &request->json;
    guint32 place = plots_find(plots, plot, range.from),
            end = plots_find(plots, plot, range.to + 1);
    json_open(json, NULL, '[');
    for (place -= place > plot->first; place < end;) {
        gint64 start = plots_at(plots, place)->start;
        guint32 next = CLAMP(plots_find(plots, plot, start + request->pixel), place + 1, end);
        Extremes extremes = plots_extremes(plots, place, next);
        open_item(json, (Interval){start, plots_at(plots, next - 1)->start}, next - place);
        json_cell(json, "min", cell_real(extremes.least));
        json_cell(json, "max", cell_real(extremes.most));
        json_cell(json, "value", cell_real(plots_at(plots, next - 1)->value));
        json_close(json, '}');
        place = next;
    }
    json_close(json, ']');
}

gboolean route_counters(Request *request, GError **error)
{
    const Plots *plots = &request->selection.timeline->plots;
    g_autoptr(GArray) wanted = query_get_numbers(request->query, "counters", plots->count, error);
    g_autoptr(GPtrArray) shown = selection_plots(&request->selection);
    if (!wanted)
        return FALSE;
    json_open(&request->json, NULL, '[');
    for (guint i = 0; i < wanted->len; i++)
        write_points(request, &plots->plots[g_array_index(wanted, guint32, i)]);
    for (guint i = 0; wanted->len == 0 && i < shown->len; i++)
        write_points(request, shown->pdata[i]);
    json_close(&request->json, ']');
    return TRUE;
}
