/* Every process that ran. A process whose threads differ in role has a row for each role. */
#include "reports.h"
#include "viewer/analysis/absences.h"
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

static const Column command_columns[] = {
    {"command", "COMMAND", FALSE},          {"role", "ROLE", FALSE},
    {"processes", "PROCESSES", FALSE},      {"threads", "THREADS", FALSE},
    {"execution_ns", "EXECUTION", FALSE},   {"cores", "CORES", FALSE},
    {"max_execution_ns", "LARGEST", FALSE}, {"max_pid", "PID", FALSE},
    {"max_command", "ITS COMMAND", TRUE},   {0},
};

enum { PID, NAME, ROLE, LIFE };

/* A row for each program, with the process of it that ran longest. `processes` is sorted. */
static Table *roll_up(const Selection *selection, const Tally *processes)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) programs = tally_new(), threads = tally_new();
    for (guint i = 0; i < processes->entries->len; i++) {
        const TallyEntry *process = tally_entry(processes, i);
        TallyKey key = {{0, process->key.parts[NAME], process->key.parts[ROLE]}};
        tally_add_example(programs, key, (Example){{0, process->total}, process->longest.thread});
        tally_add(threads, key, process->count);
    }
    tally_sort(programs);
    Table *table = table_new(command_columns);
    for (guint i = 0; i < programs->entries->len; i++) {
        const TallyEntry *program = tally_entry(programs, i);
        const Thread *largest = timeline_thread(timeline, program->longest.thread);
        table_add_row(
            table,
            (Cell[]){cell_name(timeline_text(timeline, program->key.parts[NAME])),
                     cell_text(role_names[program->key.parts[ROLE]]), cell_integer(program->count),
                     cell_integer(tally_get(threads, program->key)->total),
                     cell_time(program->total),
                     cell_real((double)program->total /
                               (double)(selection->range.to - selection->range.from)),
                     cell_time(program->most), cell_if(largest->pid, cell_integer(largest->pid)),
                     cell_name(timeline_text(timeline, largest->short_command))});
    }
    return table;
}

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
    if (selection->options.by == BY_COMMAND)
        return roll_up(selection, processes);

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
    table->caveat = absence_of_others(selection->recording);
    return table;
}
