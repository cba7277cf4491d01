#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/tables/tally.h"
#include "viewer/timeline/totals.h"

static const Column columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"switches", "SWITCHES", FALSE},
    {"migrations", "MIGRATIONS", FALSE},
    {"migration_percent", "PERCENT", FALSE},
    {0},
};

Table *report_cores(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) threads = tally_new();
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals;
        if (!thread->is_scheduled || !report_thread_totals(selection, thread, &totals))
            continue;
        TallyEntry *entry = tally_get(threads, (TallyKey){{i}});
        entry->count = totals.switches;
        entry->total = totals.migrations;
    }
    tally_sort(threads);

    Table *table = table_new(columns);
    for (guint i = 0; i < threads->entries->len; i++) {
        const TallyEntry *entry = threads->entries->pdata[i];
        const Thread *thread = selection_thread(selection, entry->key.parts[0]);
        Cell cells[TABLE_MAX_COLUMNS], *cell = report_put_thread(cells, timeline, thread);
        *cell++ = cell_name(timeline_text(timeline, thread->name));
        gboolean is_counted = !timeline->facts->is_sampled;
        *cell++ = cell_if(is_counted, cell_integer(entry->count));
        *cell++ = cell_if(is_counted, cell_integer(entry->total));
        *cell = cell_if(is_counted, cell_real(100.0 * (double)entry->total /
                                              (double)MAX(entry->count, MAX(entry->total, 1))));
        table_add_row(table, cells);
    }
    table->caveat = absence_of_scheduler(selection->recording);
    return table;
}
