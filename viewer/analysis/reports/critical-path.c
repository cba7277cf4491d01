/* The report "critical-path": the steps of the path, or their sums. */
#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/path-walk.h"
#include "viewer/analysis/waits/holders.h"
#include "viewer/format/directory.h"

static const Column columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"state", "STATE", FALSE},
    {"start_ns", "START", FALSE},
    {"duration_ns", "DURATION", FALSE},
    {"api", "API", TRUE},
    {"object", "OBJECT", TRUE},
    {"cause", "CAUSE", TRUE},
    {"place", "PLACE", TRUE},
    {0},
};

/* clang-format off */
#define SUM_COLUMNS {"duration_ns", "ON THE PATH", FALSE}, {"percent", "PERCENT", FALSE}, EXAMPLE_COLUMNS
/* clang-format on */

static const Column process_columns[] = {SUM_COLUMNS,
                                         {"pid", "PID", FALSE},
                                         {"name", "NAME", FALSE},
                                         {"command", "COMMAND", TRUE},
                                         {"process_life", NULL, FALSE},
                                         {0}};
static const Column function_columns[] = {SUM_COLUMNS,
                                          {"state", "STATE", FALSE},
                                          {"function", "FUNCTION", FALSE},
                                          {"module", "MODULE", FALSE},
                                          {0}};
static const Column object_columns[] = {SUM_COLUMNS,
                                        {"state", "STATE", FALSE},
                                        {"api", "API", FALSE},
                                        {"object", "OBJECT", FALSE},
                                        {0}};

/* Time in a queue is in no state of any thread. */
static const Segment in_queue = {.state = STATES};

static const Segment *segment_of(const Step *step)
{
    return step->segment ? step->segment : &in_queue;
}

static const char *name_state(guint32 state)
{
    return state == STATES ? "queued" : state_names[state];
}

static void make_row(const Table *table, gsize row, Cell *cell)
{
    const Timeline *timeline = table->context;
    const Step *step = &g_array_index(table->data, Step, table->data->len - 1 - row);
    const WaitSite *site = &timeline->sites[segment_of(step)->site];
    cell = report_put_thread(cell, timeline, step->thread);
    *cell++ = cell_name(timeline_text(timeline, step->thread->name));
    *cell++ = cell_text(name_state(segment_of(step)->state));
    *cell++ = cell_time(step->time.from);
    *cell++ = cell_time(step->time.to - step->time.from);
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = cell_text(step->segment       ? cause_names[step->segment->cause]
                        : step->is_inferred ? "inferred"
                                            : "flow");
    *cell = stack_place_cell(table, timeline, segment_of(step)->stack);
}

/* Code without symbols goes by its module. */
static TallyKey key_of_function(const Timeline *timeline, State state, guint32 stack)
{
    const Frame *place = frames_place(timeline, stack);
    return (TallyKey){{state, frame_is_named(place) ? place->function : 0, place->module}};
}

static Example example_of(const Timeline *timeline, const Step *step)
{
    return (Example){step->time, timeline_reference(timeline, step->thread)};
}

/* The path's time on a core is shared among the samples that fell on it. */
static void sum_functions(const Selection *selection, const GArray *steps, Tally *sums)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Waits) waits = waits_get(selection);
    g_autoptr(Tally) deeds = tally_new();
    gint64 running = 0, sampled = 0;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        if (segment_of(step)->state != STATE_EXECUTION) {
            tally_add_example(
                sums, key_of_function(timeline, segment_of(step)->state, segment_of(step)->stack),
                example_of(timeline, step));
            continue;
        }
        waits_add_deeds(waits, step->thread, step->time, deeds);
        running += step->time.to - step->time.from;
    }
    for (guint i = 0; i < deeds->entries->len; i++)
        sampled += tally_entry(deeds, i)->total;
    for (guint i = 0; i < deeds->entries->len; i++) {
        const TallyEntry *deed = tally_entry(deeds, i);
        gint64 share = deed->total == sampled
                           ? running
                           : (gint64)((double)running * (double)deed->total / (double)sampled);
        tally_add(sums, key_of_function(timeline, STATE_EXECUTION, deed->key.parts[DEED_STACK]),
                  share);
        running -= share;
        sampled -= deed->total;
    }
    if (running > 0)
        tally_add(sums, (TallyKey){{STATE_EXECUTION}}, running);
}

static void sum_steps(const Selection *selection, const GArray *steps, Tally *sums)
{
    const Timeline *timeline = selection->timeline;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        const WaitSite *site = &timeline->sites[segment_of(step)->site];
        tally_add_example(sums,
                          selection->options.by == BY_PROCESS
                              ? (TallyKey){{step->thread->process}}
                              : (TallyKey){{segment_of(step)->state, site->api, site->object}},
                          example_of(timeline, step));
    }
}

static void put_subject(const Selection *selection, const TallyEntry *sum, Cell *cell)
{
    const Timeline *timeline = selection->timeline;
    const guint32 *parts = sum->key.parts;
    if (selection->options.by == BY_PROCESS) {
        const Thread *thread = timeline_thread(timeline, sum->longest.thread);
        *cell++ = cell_if(thread->pid, cell_integer(thread->pid));
        *cell++ = cell_name(timeline_text(timeline, thread->process_name));
        *cell++ = cell_name(timeline_text(timeline, thread->short_command));
        *cell = cell_if(thread->pid, cell_integer(thread->process_life));
        return;
    }
    *cell++ = cell_text(name_state(parts[0]));
    *cell++ = cell_name(timeline_name(timeline, parts[1]));
    *cell = cell_name(selection->options.by == BY_OBJECT
                          ? timeline_name(timeline, timeline->objects[parts[2]].name)
                          : path_last_part(timeline_text(timeline, parts[2])));
}

/* Takes `steps`. */
static Table *roll_up(const Selection *selection, GArray *steps)
{
    Grouping by = selection->options.by;
    g_autoptr(Tally) sums = tally_new();
    (by == BY_FUNCTION ? sum_functions : sum_steps)(selection, steps, sums);
    g_array_unref(steps);
    tally_sort(sums);
    gint64 all = 0;
    for (guint i = 0; i < sums->entries->len; i++)
        all += tally_entry(sums, i)->total;
    Table *table = table_new(by == BY_PROCESS    ? process_columns
                             : by == BY_FUNCTION ? function_columns
                                                 : object_columns);
    for (guint i = 0; i < sums->entries->len; i++) {
        const TallyEntry *sum = tally_entry(sums, i);
        Cell cells[TABLE_MAX_COLUMNS] = {cell_time(sum->total),
                                         cell_real(100.0 * (double)sum->total / (double)all)};
        Cell *cell = report_put_example(cells + 2, sum->longest);
        if (!sum->longest.thread)
            cells[2] = cells[3] = cell_unknown();
        put_subject(selection, sum, cell);
        table_add_row(table, cells);
    }
    return table;
}

Table *report_critical_path(const Selection *selection)
{
    GArray *steps = path_walk(selection);
    gboolean is_inferred = FALSE;
    for (guint i = 0; i < steps->len; i++)
        is_inferred |= g_array_index(steps, Step, i).is_inferred;
    Table *table = selection->options.by == BY_DEFAULT
                       ? table_new_lazy(columns, steps, make_row, selection->timeline)
                       : roll_up(selection, steps);
    table->caveat = absence_of_scheduler(selection->recording);
    if (timeline_estimates(selection->timeline))
        table->caveat = "This capture level sees no wakers, so the path stays on one thread.";
    else if (is_inferred)
        table->caveat = "No flow marks this span's hand-over between threads, so it is inferred.";
    return table;
}
