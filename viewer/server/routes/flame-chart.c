/*
 * The route "charts": a thread's stacks over time, outermost first. Each column has the stack of
 * its middle, and equal neighbours join. Frames are those of "my code", folded.
 */
#include "query.h"
#include "request.h"
#include "viewer/analysis/tables/call-tree.h"

enum { COLUMN_PIXELS = 2, INNER_ROWS = 2, LEFT_OUT = -1 };

typedef struct {
    const Frame *frame; /* NULL for the row that stands for frames that do not fit */
    State state;        /* of the innermost; the others count as execution */
    gint64 start;
} Box;

typedef struct {
    Request *request;
    Box open[MOST_CHART_ROWS];
    guint depth, deepest;
    GPtrArray *frames;   /* that the boxes refer to */
    GHashTable *numbers; /* of those, plus one */
} Chart;

/* A short run has no sample, and then takes the thread's first in the column. */
static Moment find_moment(const Timeline *timeline, const Thread *thread, Interval column)
{
    Moment moment = timeline_moment(timeline, thread, column.from + (column.to - column.from) / 2);
    if (moment.state != STATE_EXECUTION || moment.stack)
        return moment;
    for (gsize i = timeline_find_sample(timeline, column.from);
         !moment.stack && i < timeline->sample_count && timeline->samples[i].time < column.to; i++)
        if (timeline->samples[i].thread == thread - timeline->threads)
            moment.stack = timeline->samples[i].stack;
    return moment;
}

/* Returns how many of `boxes` it has set. */
static guint list_boxes(const GPtrArray *frames, State state, guint rows, Box *boxes)
{
    guint count = MIN(frames->len, rows),
          gap = rows > INNER_ROWS + 1 ? rows - INNER_ROWS - 1 : rows;
    for (guint row = 0; row < count; row++) {
        guint place = row > gap ? count - 1 - row : frames->len - 1 - row;
        boxes[row] = (Box){.frame = row == gap && frames->len > rows ? NULL : frames->pdata[place],
                           .state = place == 0 ? state : STATE_EXECUTION};
    }
    return count;
}

static gboolean are_alike(const Box *one, const Box *other)
{
    if (!one->frame || !other->frame)
        return one->frame == other->frame;
    return one->frame->function == other->frame->function &&
           one->frame->module == other->frame->module && one->state == other->state;
}

static gint64 number_frame(Chart *chart, const Frame *frame)
{
    if (frame && !g_hash_table_contains(chart->numbers, frame)) {
        g_ptr_array_add(chart->frames, (void *)frame);
        g_hash_table_insert(chart->numbers, (void *)frame, GUINT_TO_POINTER(chart->frames->len));
    }
    return frame ? (gint64)GPOINTER_TO_UINT(g_hash_table_lookup(chart->numbers, frame)) - 1
                 : LEFT_OUT;
}

/* From `time` on, these boxes are open. */
static void change_boxes(Chart *chart, const Box *boxes, guint count, gint64 time)
{
    guint kept = 0;
    while (kept < MIN(count, chart->depth) && are_alike(&chart->open[kept], &boxes[kept]))
        kept++;
    for (guint row = kept; row < chart->depth; row++) {
        const Box *box = &chart->open[row];
        json_integers(&chart->request->json, NULL,
                      (gint64[]){row, box->start, time - box->start,
                                 number_frame(chart, box->frame), box->state},
                      5);
    }
    for (guint row = kept; row < count; row++)
        chart->open[row] = (Box){boxes[row].frame, boxes[row].state, time};
    chart->depth = count;
    chart->deepest = MAX(chart->deepest, count);
}

static void write_boxes(Chart *chart, const Thread *thread, guint rows)
{
    Selection selection = chart->request->selection;
    selection.options = (ReportOptions){.my_code = TRUE, .folds = TRUE};
    Grid grid = request_grid(chart->request, COLUMN_PIXELS);
    Interval life = {thread->start, thread->end};
    if (!selection_clip(&selection, &life) || life.from >= life.to)
        return;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    Box boxes[MOST_CHART_ROWS];
    for (guint i = grid_find(grid, life.from); i <= grid_find(grid, life.to - 1); i++) {
        Interval column = grid_column(grid, i);
        column = (Interval){MAX(column.from, life.from), MIN(column.to, life.to)};
        Moment moment = find_moment(selection.timeline, thread, column);
        if (moment.stack)
            call_tree_list_frames(&selection, moment.stack, frames);
        change_boxes(chart, boxes, moment.stack ? list_boxes(frames, moment.state, rows, boxes) : 0,
                     column.from);
    }
    change_boxes(chart, boxes, 0, life.to);
}

/* A box is [row, start, duration, frame or -1, state]. */
void write_chart(Request *request, const Thread *thread, guint rows)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    Chart chart = {.request = request, .frames = frames, .numbers = numbers};
    Json *json = &request->json;
    json_open(json, NULL, '{');
    json_open(json, "boxes", '[');
    write_boxes(&chart, thread, rows);
    json_close(json, ']');
    json_open(json, "frames", '[');
    for (guint i = 0; i < frames->len; i++)
        write_frame(request, frames->pdata[i]);
    json_close(json, ']');
    json_integer(json, "rows", chart.deepest);
    json_close(json, '}');
}

typedef struct {
    const GArray *threads, *rows;
} Wanted;

static void write_lane(Request *request, gsize number, void *data)
{
    const Wanted *wanted = data;
    write_chart(
        request,
        &request->selection.timeline->threads[g_array_index(wanted->threads, guint32, number)],
        number < wanted->rows->len ? g_array_index(wanted->rows, guint32, number)
                                   : MOST_CHART_ROWS);
}

gboolean route_charts(Request *request, GError **error)
{
    g_autoptr(GArray) threads = query_get_numbers(request->query, "threads",
                                                  request->selection.timeline->thread_count, error);
    g_autoptr(GArray) rows =
        threads ? query_get_numbers(request->query, "rows", MOST_CHART_ROWS + 1, error) : NULL;
    if (rows)
        write_side_by_side(request, NULL, threads->len, write_lane, &(Wanted){threads, rows});
    return rows != NULL;
}
