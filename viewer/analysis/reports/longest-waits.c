/* The report "waits": the longest of each kind, and first those that held up work. */
#include "reports.h"
#include "viewer/analysis/absences.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/holders.h"
#include "viewer/format/heap.h"

static const Column columns[] = {
    {"duration_ns", "DURATION", FALSE},
    {"start_ns", "START", FALSE},
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"kind", "KIND", FALSE},
    {"state", NULL, FALSE},
    {"api", "API", FALSE},
    {"object", "OBJECT", TRUE},
    {"place", "PLACE", TRUE},
    {"waker_name", "WAKER", TRUE},
    {"holder_name", "HOLDER", TRUE},
    {"holder_place", "HELD AT", TRUE},
    {0},
};

enum { MOST_OF_A_KIND = 100, WAIT_KINDS = WAIT_UNKNOWN + 1 };

static const struct {
    const char *name;
    gboolean holds_up_work;
} kinds[WAIT_KINDS] = {
    [WAIT_LOCK] = {"lock", TRUE},
    [WAIT_IDLE] = {"idle", FALSE},
    [WAIT_DISK] = {"disk", TRUE},
    [WAIT_PAGING] = {"paging", TRUE},
    [WAIT_INPUT] = {"input", FALSE},
    [WAIT_SLEEP] = {"sleep", FALSE},
    [WAIT_BLOCKING] = {"blocking", TRUE},
    [WAIT_COLLECTOR] = {"collector", TRUE},
    [WAIT_UI] = {"ui", FALSE},
    [WAIT_TRACER] = {"tracer", FALSE},
    [WAIT_STOPPED] = {"stopped", FALSE},
    [WAIT_UNKNOWN] = {"unknown", FALSE},
};

typedef struct {
    gint64 duration, start;
    const Thread *thread;
    guint64 index;
    WaitKind kind;
} Wait;

static gboolean is_shorter(Wait one, Wait other)
{
    return one.duration < other.duration;
}

DEFINE_HEAP(shortest, Wait, is_shorter)

static int compare_waits(const void *a, const void *b)
{
    const Wait *left = a, *right = b;
    int order = kinds[right->kind].holds_up_work - kinds[left->kind].holds_up_work;
    order = order ? order : is_shorter(*left, *right) - is_shorter(*right, *left);
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

static GArray *find_longest(const Selection *selection, const Waits *waits)
{
    Wait heaps[WAIT_KINDS][MOST_OF_A_KIND];
    guint counts[WAIT_KINDS] = {0};
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        WaitKind kind = waits_kind(waits, walk.thread, walk.index);
        Wait wait = {walk.time.to - walk.time.from, walk.time.from, walk.thread, walk.index, kind};
        if (counts[kind] < MOST_OF_A_KIND)
            shortest_push(heaps[kind], counts[kind]++, wait);
        else if (is_shorter(heaps[kind][0], wait))
            shortest_replace_first(heaps[kind], counts[kind], wait);
    }
    GArray *longest = g_array_new(FALSE, FALSE, sizeof(Wait));
    for (WaitKind kind = WAIT_NONE + 1; kind < (WaitKind)WAIT_KINDS; kind++)
        g_array_append_vals(longest, heaps[kind], counts[kind]);
    g_array_sort(longest, compare_waits);
    return longest;
}

static Cell name_cell(const Timeline *timeline, guint32 reference)
{
    const Thread *thread = timeline_thread(timeline, reference);
    return cell_name(thread ? timeline_text(timeline, thread->name) : NULL);
}

Table *report_waits(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Waits) waits = waits_get(selection);
    g_autoptr(GArray) longest = find_longest(selection, waits);
    Table *table = table_new(columns);
    for (guint i = 0; i < longest->len && !selection_is_cancelled(selection); i++) {
        const Wait *wait = &g_array_index(longest, Wait, i);
        const Segment *segment = &timeline->segments[wait->index];
        Holder holder = holders_find(waits, wait->thread, wait->index);
        Cell cells[TABLE_MAX_COLUMNS] = {cell_time(wait->duration), cell_time(wait->start)};
        Cell *cell = report_put_thread(cells + 2, timeline, wait->thread);
        *cell++ = cell_name(timeline_text(timeline, wait->thread->name));
        *cell++ = cell_text(kinds[wait->kind].name);
        *cell++ = cell_text(state_names[segment->state]);
        *cell++ = cell_name(timeline_text(timeline, timeline->sites[segment->site].api));
        *cell++ = cell_name(timeline_name(timeline, wait_object(timeline, segment)->name));
        *cell++ = stack_place_cell(table, timeline, segment->stack);
        *cell++ = name_cell(timeline, segment->cause == CAUSE_THREAD ? segment->other : 0);
        *cell++ = name_cell(timeline, holder.thread);
        *cell = stack_place_cell(table, timeline, holder.stack);
        table_add_row(table, cells);
    }
    table->caveat = absence_of_scheduler(selection->recording);
    return table;
}
