#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/tables/tally.h"

static const Column columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"process", "PROCESS", FALSE},
    {"role", "ROLE", FALSE},
    {"cause", "CAUSE", FALSE},
    {"instances", "INSTANCES", FALSE},
    {"total_ns", "TOTAL", FALSE},
    {"max_ns", "LONGEST", FALSE},
    EXAMPLE_COLUMNS,
    {0},
};

Table *report_preemption(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) takers = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);)
        if (walk.segment->state == STATE_PREEMPTION)
            tally_add_example(takers, (TallyKey){{walk.segment->other, walk.segment->cause}},
                              segment_walk_example(&walk));
    tally_sort(takers);

    Table *table = table_new(columns);
    for (guint i = 0; i < takers->entries->len; i++) {
        const TallyEntry *entry = takers->entries->pdata[i];
        const Thread *thread = timeline_thread(timeline, entry->key.parts[0]);
        Cell cells[TABLE_MAX_COLUMNS], *cell = report_put_thread(cells, timeline, thread);
        *cell++ = cell_name(thread ? timeline_text(timeline, thread->name) : NULL);
        *cell++ = cell_name(thread ? timeline_text(timeline, thread->process_name) : NULL);
        *cell++ = cell_name(thread ? role_names[thread->role] : NULL);
        *cell++ = cell_text(cause_names[entry->key.parts[1]]);
        *cell++ = cell_integer(entry->count);
        *cell++ = cell_time(entry->total);
        *cell++ = cell_time(entry->most);
        report_put_example(cell, entry->longest);
        table_add_row(table, cells);
    }
    table->caveat = absence_of_others(selection->recording);
    return table;
}
