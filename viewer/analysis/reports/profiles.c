/* The call trees "execution" and "blocking". */
#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/tables/call-tree.h"

static const Column execution_columns[] = {
    FUNCTION_COLUMNS,
    {"inclusive_samples", "INCLUSIVE", FALSE},
    {"exclusive_samples", "EXCLUSIVE", FALSE},
    SOURCE_COLUMNS,
    EXAMPLE_COLUMNS,
    {0},
};

static const Column blocking_columns[] = {
    FUNCTION_COLUMNS,
    {"inclusive_ns", "INCLUSIVE", FALSE},
    {"exclusive_ns", "EXCLUSIVE", FALSE},
    {"instances", "INSTANCES", FALSE},
    {"api", "API", FALSE},
    SOURCE_COLUMNS,
    EXAMPLE_COLUMNS,
    {0},
};

static void add_row(const CallNode *node, void *data)
{
    Table *table = data;
    const Timeline *timeline = table->context;
    gboolean is_blocking = table->columns == blocking_columns;

    Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
    cell = call_tree_put_function(cell, timeline, node->depth, node->frame);
    *cell++ = (is_blocking ? cell_time : cell_integer)(node->inclusive);
    *cell++ = (is_blocking ? cell_time : cell_integer)(node->exclusive);
    if (is_blocking) {
        *cell++ = cell_integer(node->count);
        *cell++ = cell_name(timeline_text(timeline, node->api));
    }
    cell = call_tree_put_source(cell, timeline, node->frame);
    report_put_example(cell, node->longest->longest);
    table_add_row(table, cells);
}

static Table *make_tree(const Selection *selection, const Column *columns, Tally *stacks)
{
    Table *table = table_new(columns);
    table->shape = SHAPE_TREE;
    table->context = selection->timeline;
    gint64 total = call_tree_visit(selection, stacks, add_row, table);
    table->total = (columns == blocking_columns ? cell_time : cell_integer)(total);
    if (total == 0 && stacks->entries->len > 0 && selection->options.focus)
        table->caveat = table_printf(table, "No stack here has a function called \"%s\".",
                                     selection->options.focus)
                            .text;
    else
        table->caveat = (columns == blocking_columns ? absence_of_scheduler
                                                     : absence_of_samples)(selection->recording);
    return table;
}

Table *report_execution(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) stacks = tally_new();
    for (const Sample *sample =
             timeline->samples + timeline_find_sample(timeline, selection->range.from);
         sample < timeline->samples + timeline->sample_count && sample->time <= selection->range.to;
         sample++)
        if (selection_has_sample(selection, sample))
            tally_count_example(stacks, (TallyKey){{sample->stack}},
                                (Example){{sample->time, sample->time}, sample->thread + 1});
    return make_tree(selection, execution_columns, stacks);
}

Table *report_blocking(const Selection *selection)
{
    g_autoptr(Tally) stacks = tally_new();
    int wanted = selection->options.state;
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        const Segment *segment = walk.segment;
        if (wanted == ANY_STATE ? state_is_wait(segment->state) : wanted == segment->state)
            tally_add_example(
                stacks, (TallyKey){{segment->stack, selection->timeline->sites[segment->site].api}},
                segment_walk_example(&walk));
    }
    return make_tree(selection, blocking_columns, stacks);
}
