#include "reports.h"
#include "viewer/timeline/totals.h"

/* The states are in the order of enum State. */
static const Column columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"process", NULL, FALSE},
    {"role", NULL, FALSE},
    {"main", NULL, FALSE},
    {"start_function", "STARTS IN", TRUE},
    {"start_ns", "START", FALSE},
    {"end_ns", "END", FALSE},
    {"execution_ns", "EXECUTION", FALSE},
    {"synchronization_ns", "SYNC", TRUE},
    {"io_ns", "I/O", TRUE},
    {"sleep_ns", "SLEEP", TRUE},
    {"memory_ns", "MEMORY", TRUE},
    {"preemption_ns", "PREEMPTION", FALSE},
    {"ui_ns", "UI", TRUE},
    {"blocked_ns", "BLOCKED", TRUE},
    {"unknown_ns", "UNKNOWN", TRUE},
    {"switches", "SWITCHES", FALSE},
    {"preemptions", "PREEMPTED", FALSE},
    {"migrations", "MIGRATED", FALSE},
    {"process_life", NULL, FALSE},
    {0},
};

Table *report_threads(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Table *table = table_new(columns);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals;
        if (!report_thread_totals(selection, thread, &totals))
            continue;
        Interval life = {thread->start, thread->end};
        selection_clip(selection, &life);

        Cell cells[TABLE_MAX_COLUMNS], *cell = report_put_thread(cells, timeline, thread);
        *cell++ = cell_name(timeline_text(timeline, thread->name));
        *cell++ = cell_name(timeline_text(timeline, thread->process_name));
        *cell++ = cell_text(role_names[thread->role]);
        *cell++ = cell_if(thread->pid, cell_boolean(thread->pid == thread->tid));
        *cell++ = cell_name(timeline_name(timeline, thread->start_function));
        *cell++ = cell_time(life.from);
        *cell++ = cell_time(life.to);
        for (int state = 0; state < STATES; state++)
            *cell++ = cell_time(totals.ns[state]);
        gboolean is_counted = thread->is_scheduled && !timeline->facts->is_sampled;
        *cell++ = cell_if(is_counted, cell_integer(totals.switches));
        *cell++ = cell_if(is_counted, cell_integer(totals.preemptions));
        *cell++ = cell_if(is_counted, cell_integer(totals.migrations));
        *cell = cell_if(thread->pid, cell_integer(thread->process_life));
        table_add_row(table, cells);
    }
    return table;
}
