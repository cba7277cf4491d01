/*
 * The route "overlaps": a channel's spans in one lane. Each column has the most that are open at
 * once, and the longest of those that touch it. It takes a pass over the channel.
 */
#include "query.h"
#include "request.h"
#include "viewer/format/heap.h"

enum { COLUMN_PIXELS = 2 };

typedef struct {
    guint32 most_open; /* as a span begins */
    gint32 change;     /* in the number that are open as the column begins */
    gint64 duration;
    const Marker *longest;
} Overlap;

static gboolean is_earlier(gint64 one, gint64 other)
{
    return one < other;
}

DEFINE_HEAP(ends, gint64, is_earlier)

/* `open` has the ends of the spans that are open. Returns how many are, with this one. */
static guint enter(GArray *open, Interval span)
{
    gint64 *heap = (gint64 *)open->data;
    guint count = open->len;
    for (; count > 0 && heap[0] <= span.from; count--)
        ends_replace_first(heap, count - 1, heap[count - 1]);
    ends_push((gint64 *)g_array_set_size(open, count + 1)->data, count, span.to);
    return count + 1;
}

static void find_overlaps(const Selection *selection, const Channel *channel, Grid grid,
                          Overlap *columns)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(gint64));
    const Marker *first = &selection->timeline->markers[channel->first_marker];
    for (const Marker *span = first;
         span < first + channel->marker_count && span->start < grid.range.to; span++) {
        Interval time = {MAX(span->start, grid.range.from), span->start + MAX(span->duration, 1)};
        if (time.to <= time.from || !marker_has_duration(span) ||
            !selection_keeps_marker(span, selection))
            continue;
        guint from = grid_find(grid, time.from),
              to = grid_find(grid, MIN(time.to, grid.range.to) - 1);
        guint count = enter(open, time);
        columns[from].most_open = MAX(columns[from].most_open, count);
        columns[from + 1].change++;
        columns[to + 1].change--;
        for (Overlap *column = columns + from; column <= columns + to; column++) {
            if (!column->longest || span->duration > column->duration) {
                column->duration = span->duration;
                column->longest = span;
            }
        }
    }
}

void write_overlaps(Request *request, guint32 channel)
{
    const Timeline *timeline = request->selection.timeline;
    Grid grid = request_grid(request, COLUMN_PIXELS);
    g_autofree Overlap *columns = g_new0(Overlap, grid.count + 1);
    if (grid.count > 0)
        find_overlaps(&request->selection, &timeline->channels[channel], grid, columns);
    Json *json = &request->json;
    json_open(json, NULL, '[');
    for (guint i = 0, open = 0; i < grid.count; i++) {
        const Marker *span = columns[i].longest;
        open += columns[i].change;
        if (!span)
            continue;
        open_item(json, grid_column(grid, i), MAX(open, columns[i].most_open));
        json_integers(json, "own", (gint64[]){span->start, span->duration}, 2);
        json_text(json, "type", marker_type_names[span->type]);
        json_text(json, "text", timeline_text(timeline, span->text));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_lane(Request *request, gsize number, void *channels)
{
    write_overlaps(request, ((guint32 *)channels)[number]);
}

gboolean route_overlaps(Request *request, GError **error)
{
    g_autoptr(GArray) channels = query_get_numbers(
        request->query, "channels", request->selection.timeline->channel_count, error);
    if (channels)
        write_side_by_side(request, NULL, channels->len, write_lane, channels->data);
    return channels != NULL;
}
