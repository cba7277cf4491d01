#include "reports.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/tables/tally.h"

static const Column columns[] = {
    {"pid", "PID", FALSE},
    {"object", "OBJECT", FALSE},
    {"kind", "KIND", FALSE},
    {"waits", "WAITS", FALSE},
    {"wait_ns", "WAITED", FALSE},
    {"max_wait_ns", "LONGEST", FALSE},
    {"waiter_place", "WAITS AT", FALSE},
    {"waker_place", "WOKEN FROM", FALSE},
    {"waiter_stack", NULL, FALSE},
    {"waker_stack", NULL, FALSE},
    EXAMPLE_COLUMNS,
    {"process_life", NULL, FALSE},
    {0},
};

/* For a tally by object and stack: each object's heaviest stack. */
static GHashTable *find_heaviest(Tally *stacks)
{
    GHashTable *heaviest = g_hash_table_new(NULL, NULL);
    tally_sort(stacks);
    for (guint i = stacks->entries->len; i-- > 0;) {
        const guint32 *parts = ((const TallyEntry *)stacks->entries->pdata[i])->key.parts;
        if (parts[1])
            g_hash_table_insert(heaviest, GUINT_TO_POINTER(parts[0]), GUINT_TO_POINTER(parts[1]));
    }
    return heaviest;
}

Table *report_locks(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) locks = tally_new(), waiters = tally_new(), wakers = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        const WaitSite *site = &timeline->sites[walk.segment->site];
        gint64 duration = walk.time.to - walk.time.from;
        if (!timeline->objects[site->object].lock_kind ||
            (site->is_tracers && !selection->shows_tracer))
            continue;
        tally_add_example(locks, (TallyKey){{site->object}}, segment_walk_example(&walk));
        tally_add(waiters, (TallyKey){{site->object, walk.segment->stack}}, duration);
        tally_add(wakers, (TallyKey){{site->object, walk.segment->other_stack}}, duration);
    }
    tally_sort(locks);
    g_autoptr(GHashTable) waiter_of = find_heaviest(waiters), waker_of = find_heaviest(wakers);

    Table *table = table_new(columns);
    for (guint i = 0; i < locks->entries->len; i++) {
        const TallyEntry *entry = locks->entries->pdata[i];
        const WaitObject *lock = &timeline->objects[entry->key.parts[0]];
        guint32 waiter =
            GPOINTER_TO_UINT(g_hash_table_lookup(waiter_of, GUINT_TO_POINTER(entry->key.parts[0])));
        guint32 waker =
            GPOINTER_TO_UINT(g_hash_table_lookup(waker_of, GUINT_TO_POINTER(entry->key.parts[0])));
        Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
        *cell++ = cell_if(lock->pid, cell_integer(lock->pid));
        *cell++ = cell_text(timeline_name(timeline, lock->name));
        *cell++ = cell_text(timeline_text(timeline, lock->lock_kind));
        *cell++ = cell_integer(entry->count);
        *cell++ = cell_time(entry->total);
        *cell++ = cell_time(entry->most);
        *cell++ = stack_place_cell(table, timeline, waiter);
        *cell++ = stack_place_cell(table, timeline, waker);
        *cell++ = stack_cell(table, timeline, waiter);
        *cell++ = stack_cell(table, timeline, waker);
        cell = report_put_example(cell, entry->longest);
        const Thread *waiting = timeline_thread(timeline, entry->longest.thread);
        *cell = cell_if(lock->pid, cell_integer(waiting->process_life));
        table_add_row(table, cells);
    }
    return table;
}
