/* The locks that threads waited for, and then the conditions and their like at which they idled. */
#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/diagnosis/rules/phrases.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/holders.h"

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
    {"holder_place", "HELD AT", TRUE},
    {"holder_stack", NULL, FALSE},
    {"contended_ns", NULL, FALSE},
    {"site_locks", NULL, FALSE},
    {"site_wait_ns", NULL, FALSE},
    {0},
};

/* A row's key has a lock, or else an object. */
enum { LOCK, OBJECT, STACK };

typedef struct {
    const TallyEntry *sum;
    gint64 contended;
    GArray *waited; /* the Intervals of that */
    guint32 waiter, waker;
} Row;

static void row_free(void *row)
{
    g_array_unref(((Row *)row)->waited);
    g_free(row);
}

static Row *find_row(GHashTable *rows, Tally *sums, TallyKey key)
{
    TallyEntry *sum = tally_get(sums, (TallyKey){{key.parts[LOCK], key.parts[OBJECT]}});
    Row *row = g_hash_table_lookup(rows, sum);
    if (!row) {
        row = g_new(Row, 1);
        *row = (Row){sum, .waited = g_array_new(FALSE, FALSE, sizeof(Interval))};
        g_hash_table_insert(rows, sum, row);
    }
    return row;
}

static void gather(const Selection *selection, const Waits *waits, Tally *sums, GHashTable *rows)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) waiters = tally_new(), wakers = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        const WaitSite *site = &timeline->sites[walk.segment->site];
        gint64 duration = walk.time.to - walk.time.from;
        guint32 lock = lock_table_find(&waits->locks, walk.segment),
                object = lock ? 0 : site->object;
        if ((!lock && !timeline->objects[object].lock_kind) ||
            (site->is_tracers && !selection->shows_tracer))
            continue;
        Row *row = find_row(rows, sums, (TallyKey){{lock, object}});
        tally_add_example(sums, (TallyKey){{lock, object}}, segment_walk_example(&walk));
        tally_add(waiters, (TallyKey){{lock, object, walk.segment->stack}}, duration);
        tally_add(wakers, (TallyKey){{lock, object, walk.segment->other_stack}}, duration);
        if (lock && waits_kind(waits, walk.thread, walk.index) == WAIT_LOCK) {
            row->contended += duration;
            g_array_append_val(row->waited, walk.time);
        }
    }
    for (int is_waker = 0; is_waker < 2; is_waker++) {
        Tally *stacks = is_waker ? wakers : waiters;
        tally_sort(stacks);
        for (guint i = 0; i < stacks->entries->len; i++) {
            Row *row = find_row(rows, sums, tally_entry(stacks, i)->key);
            guint32 *heaviest = is_waker ? &row->waker : &row->waiter;
            *heaviest = *heaviest ? *heaviest : tally_entry(stacks, i)->key.parts[STACK];
        }
    }
}

static int compare_rows(const void *a, const void *b, void *rows)
{
    const Row *left = g_hash_table_lookup(rows, *(void *const *)a),
              *right = g_hash_table_lookup(rows, *(void *const *)b);
    if (left->contended != right->contended)
        return left->contended < right->contended ? 1 : -1;
    return (left->sum->total < right->sum->total) - (left->sum->total > right->sum->total);
}

/* Locks that are taken in the same line are of one kind, such as one for each shard. */
static TallyKey site_of(const Timeline *timeline, const Row *row)
{
    const Frame *place = lock_place(timeline, row->waiter);
    return place->function
               ? (TallyKey){{0, 0, place - timeline->frames, row->sum->key.parts[LOCK] != 0}}
               : row->sum->key;
}

static void add_row(Table *table, const Timeline *timeline, const Waits *waits, const Row *row,
                    const TallyEntry *site)
{
    const TallyEntry *sum = row->sum;
    guint32 number = sum->key.parts[LOCK];
    const Lock *lock =
        number ? lock_table_get(&waits->locks, number) : &(Lock){.object = sum->key.parts[OBJECT]};
    const WaitObject *object = &timeline->objects[lock->object];
    const Thread *waiting = timeline_thread(timeline, sum->longest.thread);
    gboolean has_process = !lock->is_shared && (object->pid || !lock->object);
    g_autoptr(Tally) deeds = tally_new();
    holders_add_all_deeds(waits, number, row->waited, deeds);
    guint32 holder = deeds_find_stack(timeline, deeds);
    holder = holder || !number ? holder : row->waker;

    Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
    *cell++ = cell_if(has_process, cell_integer(waiting->pid));
    *cell++ = report_lock_cell(table, timeline, lock);
    *cell++ = cell_text(lock->object ? timeline_text(timeline, object->lock_kind) : "lock");
    *cell++ = cell_integer(sum->count);
    *cell++ = cell_time(sum->total);
    *cell++ = cell_time(sum->most);
    *cell++ = stack_place_cell(table, timeline, row->waiter);
    *cell++ = stack_place_cell(table, timeline, row->waker);
    *cell++ = stack_cell(table, timeline, row->waiter);
    *cell++ = stack_cell(table, timeline, row->waker);
    cell = report_put_example(cell, sum->longest);
    *cell++ = cell_if(has_process, cell_integer(waiting->process_life));
    *cell++ = stack_place_cell(table, timeline, holder);
    *cell++ = stack_cell(table, timeline, holder);
    *cell++ = cell_time(row->contended);
    *cell++ = cell_integer(site->count);
    *cell = cell_time(site->total);
    table_add_row(table, cells);
}

Table *report_locks(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Waits) waits = waits_get(selection);
    g_autoptr(Tally) sums = tally_new(), sites = tally_new();
    g_autoptr(GHashTable) rows = g_hash_table_new_full(NULL, NULL, NULL, row_free);
    gather(selection, waits, sums, rows);
    g_ptr_array_sort_with_data(sums->entries, compare_rows, rows);
    for (guint i = 0; i < sums->entries->len; i++)
        tally_add(sites, site_of(timeline, g_hash_table_lookup(rows, tally_entry(sums, i))),
                  tally_entry(sums, i)->total);

    Table *table = table_new(columns);
    for (guint i = 0; i < sums->entries->len && !selection_is_cancelled(selection); i++) {
        const Row *row = g_hash_table_lookup(rows, tally_entry(sums, i));
        add_row(table, timeline, waits, row, tally_get(sites, site_of(timeline, row)));
    }
    table->caveat = absence_of_locks(selection->recording);
    return table;
}
