#include "reports.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/holders.h"

static const Column columns[] = {
    {"pid", NULL, FALSE},
    {"tid", "TID", FALSE},
    {"thread", NULL, FALSE},
    {"state", "STATE", FALSE},
    {"start_ns", "START", FALSE},
    {"duration_ns", "DURATION", FALSE},
    {"core", "CORE", FALSE},
    {"api", "API", FALSE},
    {"object", "OBJECT", FALSE},
    {"cause", "CAUSE", FALSE},
    {"waker_pid", NULL, FALSE},
    {"waker_tid", "WAKER", FALSE},
    {"waker_thread", NULL, FALSE},
    {"waker_name", NULL, FALSE},
    {"preemptor_pid", NULL, FALSE},
    {"preemptor_tid", "PREEMPTOR", FALSE},
    {"preemptor_thread", NULL, FALSE},
    {"preemptor_name", NULL, FALSE},
    {"holder_pid", NULL, FALSE},
    {"holder_tid", "HOLDER", TRUE},
    {"holder_thread", NULL, FALSE},
    {"holder_name", NULL, FALSE},
    {"estimated", "ESTIMATED", TRUE},
    {"place", "PLACE", FALSE},
    {"waker_place", NULL, FALSE},
    {"stack", NULL, FALSE},
    {"waker_stack", NULL, FALSE},
    {"holder_place", NULL, FALSE},
    {"holder_stack", NULL, FALSE},
    {0},
};

typedef struct {
    const Thread *thread;
    guint64 index;
} Row;

typedef struct {
    const Selection *selection;
    Waits *waits;
} Context;

static void context_free(void *context)
{
    waits_unref(((Context *)context)->waits);
    g_free(context);
}

static Cell *put_other(Cell *cell, const Timeline *timeline, guint32 reference)
{
    const Thread *thread = timeline_thread(timeline, reference);
    cell = report_put_thread(cell, timeline, thread);
    *cell++ = cell_name(thread ? timeline_text(timeline, thread->name) : NULL);
    return cell;
}

static void make_row(const Table *table, gsize index, Cell *cell)
{
    const Context *context = table->context;
    const Selection *selection = context->selection;
    const Timeline *timeline = selection->timeline;
    const Row *row = &g_array_index(table->data, Row, index);
    const Segment *segment = &timeline->segments[row->index];
    const WaitSite *site = &timeline->sites[segment->site];
    Interval time = timeline_segment_time(timeline, row->thread, row->index);
    selection_clip(selection, &time);

    cell = report_put_thread(cell, timeline, row->thread);
    *cell++ = cell_text(state_names[segment->state]);
    *cell++ = cell_time(time.from);
    *cell++ = cell_time(time.to - time.from);
    *cell++ = cell_if(segment->core >= 0, cell_integer(segment->core));
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = cell_text(cause_names[segment->cause]);
    cell = put_other(cell, timeline, segment->cause == CAUSE_THREAD ? segment->other : 0);
    cell = put_other(cell, timeline, segment->cause == CAUSE_DISPLACED ? segment->other : 0);
    Holder holder = holders_find(context->waits, row->thread, row->index);
    cell = put_other(cell, timeline, holder.thread);
    *cell++ = cell_boolean(segment->is_estimate);
    *cell++ = stack_place_cell(table, timeline, segment->stack);
    *cell++ = stack_place_cell(table, timeline, segment->other_stack);
    *cell++ = stack_cell(table, timeline, segment->stack);
    *cell++ = stack_cell(table, timeline, segment->other_stack);
    *cell++ = stack_place_cell(table, timeline, holder.stack);
    *cell = stack_cell(table, timeline, holder.stack);
}

static int compare_starts(const void *a, const void *b, void *data)
{
    const gint64 *starts = data;
    gint64 left = starts[((const Row *)a)->index], right = starts[((const Row *)b)->index];
    return (left > right) - (left < right);
}

Table *report_segments(const Selection *selection)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    int state = selection->options.state;
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);)
        if (state == ANY_STATE || state == walk.segment->state)
            g_array_append_vals(rows, &(Row){walk.thread, walk.index}, 1);
    cancellation_sort(selection->cancellation, rows, compare_starts,
                      (void *)selection->timeline->segment_starts);
    Context context = {selection, waits_get(selection)};
    Table *table = table_new_lazy(columns, rows, make_row, g_memdup2(&context, sizeof context));
    table->free_context = context_free;
    return table;
}
