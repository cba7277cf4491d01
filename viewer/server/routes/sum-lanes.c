/* The route "sums": the states of several threads in one lane, as their time in each column. */
#include "query.h"
#include "request.h"
#include "viewer/format/error.h"
#include "viewer/timeline/totals.h"

enum { COLUMN_PIXELS = 2, MOST_GROUPS = 256 };

typedef struct {
    gint64 ns[STATES];
    gint64 change[STATES]; /* in the number of threads that are in a state all through a column */
} Sum;

/* A slice of several segments is no wider than a column, so it is shared out evenly. */
static void add_slice(Grid grid, Sum *sums, const Slice *slice)
{
    Interval time = {MAX(slice->time.from, grid.range.from), MIN(slice->time.to, grid.range.to)};
    if (time.from >= time.to)
        return;
    guint first = grid_find(grid, time.from), last = grid_find(grid, time.to - 1);
    double length = (double)(slice->time.to - slice->time.from),
           head = (double)(MIN(grid_column(grid, first).to, time.to) - time.from) / length,
           tail = last > first ? (double)(time.to - grid_column(grid, last).from) / length : 0;
    for (int state = 0; state < STATES; state++) {
        if (slice->totals.ns[state] == 0)
            continue;
        sums[first].ns[state] += (gint64)(head * (double)slice->totals.ns[state] + 0.5);
        sums[last].ns[state] += (gint64)(tail * (double)slice->totals.ns[state] + 0.5);
        if (last > first + 1) {
            sums[first + 1].change[state]++;
            sums[last].change[state]--;
        }
    }
}

static void write_sums(Json *json, Grid grid, Sum *sums)
{
    gint64 throughout[STATES] = {0};
    json_open(json, NULL, '[');
    for (guint column = 0; column < grid.count; column++) {
        Interval time = grid_column(grid, column);
        gint64 *ns = sums[column].ns, all = 0, length = time.to - time.from;
        for (int state = 0; state < STATES; state++) {
            throughout[state] += sums[column].change[state];
            ns[state] += throughout[state] * length;
            all += ns[state];
        }
        if (all == 0)
            continue;
        open_item(json, time, MAX((all + length / 2) / length, 1));
        json_open(json, "states", '{');
        for (int state = 0; state < STATES; state++)
            if (ns[state] > 0)
                json_integer(json, state_names[state], ns[state]);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_group(Request *request, gsize number, void *groups)
{
    const Timeline *timeline = request->selection.timeline;
    const guint8 *members = ((GPtrArray *)groups)->pdata[number];
    Grid grid = request_grid(request, COLUMN_PIXELS);
    g_autofree Sum *sums = g_new0(Sum, grid.count);
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    for (gsize i = 0; i < timeline->thread_count && !selection_is_cancelled(&request->selection);
         i++) {
        if (!members[i])
            continue;
        totals_slice(timeline, &timeline->threads[i], grid.range, request_resolution(request, 1),
                     g_array_set_size(slices, 0));
        for (guint j = 0; j < slices->len; j++)
            add_slice(grid, sums, &g_array_index(slices, Slice, j));
    }
    write_sums(&request->json, grid, sums);
}

gboolean route_sums(Request *request, GError **error)
{
    gsize count = request->selection.timeline->thread_count;
    const char *text = query_get_text(request->query, "groups");
    g_auto(GStrv) lists = g_strsplit(text ? text : "", ";", -1);
    if (g_strv_length(lists) > MOST_GROUPS)
        return fail_usage(error, "groups expects %d lists at most", MOST_GROUPS);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    for (char **list = lists; *list; list++) {
        g_ptr_array_add(groups, g_new0(guint8, count));
        if (!query_parse_set("groups", *list, count, groups->pdata[groups->len - 1], error))
            return FALSE;
    }
    write_side_by_side(request, NULL, groups->len, write_group, groups);
    return TRUE;
}
