/* Every process that ran. A process whose threads differ in role has a row for each role. */
#include "reports.h"
#include "viewer/timeline/totals.h"

static const Column columns[] = {
    {"pid", "PID", FALSE},
    {"name", "NAME", FALSE},
    {"role", "ROLE", FALSE},
    {"threads", "THREADS", FALSE},
    {"execution_ns", "EXECUTION", FALSE},
    {"cores", "CORES", FALSE},
    {"process_life", NULL, FALSE},
    {"parent_pid", "PARENT", TRUE},
    {"command", "COMMAND", TRUE},
    {"short_command", NULL, FALSE},
    {0},
};

enum { PID, NAME, ROLE, LIFE };

Table *report_processes(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Interval range = selection->range;
    g_autoptr(Tally) processes = tally_new();
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        if (thread->start >= range.to || thread->end <= range.from)
            continue;
        gint64 time = totals_between(timeline, thread, range).ns[STATE_EXECUTION];
        TallyKey key = {{thread->pid, thread->process_name ? thread->process_name : thread->name,
                         selection_role(selection, thread), thread->process_life}};
        if (time > 0)
            tally_add_example(processes, key,
                              (Example){{0, time}, timeline_reference(timeline, thread)});
    }
    tally_sort(processes);

    Table *table = table_new(columns);
    for (guint i = 0; i < processes->entries->len; i++) {
        const TallyEntry *entry = processes->entries->pdata[i];
        const guint32 *parts = entry->key.parts;
        const Thread *thread = timeline_thread(timeline, entry->longest.thread);
        table_add_row(table,
                      (Cell[]){cell_if(parts[PID] != 0, cell_integer(parts[PID])),
                               cell_name(timeline_text(timeline, parts[NAME])),
                               cell_text(role_names[parts[ROLE]]), cell_integer(entry->count),
                               cell_time(entry->total),
                               cell_real((double)entry->total / (double)(range.to - range.from)),
                               cell_if(parts[PID] != 0, cell_integer(parts[LIFE])),
                               cell_if(thread->parent_pid != 0, cell_integer(thread->parent_pid)),
                               cell_name(timeline_text(timeline, thread->command)),
                               cell_name(timeline_text(timeline, thread->short_command))});
    }
    return table;
}
