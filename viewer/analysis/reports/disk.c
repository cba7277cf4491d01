#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/tables/tally.h"

static const Column columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"process", NULL, FALSE},
    {"device", "DEVICE", FALSE},
    {"reads", "READS", FALSE},
    {"read_bytes", "READ BYTES", FALSE},
    {"read_ns", "READ TIME", FALSE},
    {"writes", "WRITES", FALSE},
    {"write_bytes", "WRITE BYTES", FALSE},
    {"write_ns", "WRITE TIME", FALSE},
    {"file", "FILE", FALSE},
    EXAMPLE_COLUMNS,
    {0},
};

enum { THREAD, DEVICE, FILE_NAME, IS_WRITE };

Table *report_disk(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) rows = tally_new(), bytes = tally_new(), times = tally_new();
    for (gsize i = 0; i < timeline->disk_request_count; i++) {
        const DiskRequest *request = &timeline->disk_requests[i];
        if (!request->thread || !selection->is_shown[request->thread - 1] ||
            !selection_clip(selection, &(Interval){request->start, request->start}))
            continue;
        TallyKey key = {{request->thread, request->device, request->file}};
        tally_add_example(
            rows, key,
            (Example){{request->start, request->start + request->duration}, request->thread});
        key.parts[IS_WRITE] = request->is_write;
        tally_add(bytes, key, request->bytes);
        tally_add(times, key, request->duration);
    }
    tally_sort(rows);

    Table *table = table_new(columns);
    for (guint i = 0; i < rows->entries->len; i++) {
        const TallyEntry *entry = rows->entries->pdata[i];
        TallyKey key = entry->key;
        const Thread *thread = timeline_thread(timeline, key.parts[THREAD]);
        Cell cells[TABLE_MAX_COLUMNS], *cell = report_put_thread(cells, timeline, thread);
        *cell++ = cell_name(timeline_text(timeline, thread->name));
        *cell++ = cell_name(timeline_text(timeline, thread->process_name));
        *cell++ = cell_name(timeline_text(timeline, key.parts[DEVICE]));
        for (; key.parts[IS_WRITE] <= TRUE; key.parts[IS_WRITE]++) {
            *cell++ = cell_integer(tally_get(bytes, key)->count);
            *cell++ = cell_integer(tally_get(bytes, key)->total);
            *cell++ = cell_time(tally_get(times, key)->total);
        }
        *cell++ = cell_name(timeline_text(timeline, key.parts[FILE_NAME]));
        report_put_example(cell, entry->longest);
        table_add_row(table, cells);
    }
    table->caveat = absence_of_disks(selection->recording);
    return table;
}
