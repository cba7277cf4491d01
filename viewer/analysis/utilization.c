/* Who had the machine's cores, in mean cores for each interval. */
#include "reports.h"
#include "viewer/timeline/totals.h"

enum { DEFAULT_ROWS = 50, MAX_ROWS = 100000 };

/* The first five shares sum to the cores. The others are parts of those, or beside them. */
static const Column columns[] = {
    {"start_ns", "START", FALSE},       {"duration_ns", "DURATION", FALSE},
    {"target", "TARGET", FALSE},        {"other", "OTHER", FALSE},
    {"system", "SYSTEM", FALSE},        {"idle", "IDLE", FALSE},
    {"unknown", "UNKNOWN", TRUE},       {"tracer", "TRACER", TRUE},
    {"interrupts", "INTERRUPTS", TRUE}, {"stolen", "STOLEN", TRUE},
    {"throttled", "THROTTLED", TRUE},   {0},
};

/* 1, 2 or 5 times a power of ten. */
static gint64 choose_interval(gint64 duration)
{
    for (gint64 power = 1;; power *= 10)
        for (gint64 step = power; step <= 5 * power;
             step = step == power ? 2 * power : step + 3 * power)
            if (step * DEFAULT_ROWS >= duration)
                return step;
}

static gint64 lost_core_time(const Timeline *timeline, Interval range)
{
    gint64 total = 0;
    for (gsize i = 0; i < timeline->gap_count; i++)
        total +=
            MAX(MIN(timeline->gaps[i].to, range.to) - MAX(timeline->gaps[i].from, range.from), 0);
    return total;
}

static void make_row(const Table *table, gsize row, Cell *cell)
{
    const Selection *selection = table->context;
    const Timeline *timeline = selection->timeline;
    Interval range = g_array_index(table->data, Interval, row);
    gint64 duration = range.to - range.from, target = 0, by_role[ROLES] = {0};
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        if (thread->start < range.to && thread->end > range.from)
            *(selection->is_shown[i] ? &target : &by_role[thread->role]) +=
                totals_between(timeline, thread, range).ns[STATE_EXECUTION];
    }
    const Manifest *manifest = selection->recording->manifest;
    gint64 all = duration * (manifest ? manifest->cores : (gint64)timeline->facts->cores);
    gint64 other = by_role[ROLE_OTHER] + by_role[ROLE_TARGET] + by_role[ROLE_TRACER];
    gint64 rest = MAX(all - target - other - by_role[ROLE_SYSTEM], 0);
    gint64 unknown =
        timeline->facts->has_scheduler ? MIN(lost_core_time(timeline, range), rest) : all;

    /* Nothing says which task an interrupt fell on, so as much as fits is taken from idle. */
    Counters counters = timeline_counters_between(timeline, range);
    gint64 interrupts = CLAMP(counters.interrupt_ns, 0, MAX(rest - unknown, 0));
    const gint64 shares[] = {target,
                             other,
                             by_role[ROLE_SYSTEM] + interrupts,
                             rest - unknown - interrupts,
                             unknown,
                             by_role[ROLE_TRACER],
                             counters.interrupt_ns,
                             counters.steal_ns,
                             counters.throttled_ns};
    enum { UNKNOWN = 4, FIRST_COUNTER = 6 };
    *cell++ = cell_time(range.from);
    *cell++ = cell_time(duration);
    for (gsize i = 0; i < G_N_ELEMENTS(shares); i++) {
        gboolean is_known = i >= FIRST_COUNTER ? timeline->counter_count > 1
                                               : i == UNKNOWN || timeline->facts->has_scheduler;
        *cell++ = cell_if(is_known, cell_real((double)shares[i] / (double)duration));
    }
}

Table *report_utilization(const Selection *selection)
{
    Interval range = selection->range;
    gint64 duration = range.to - range.from, wanted = selection->options.interval;
    gint64 step = wanted ? MAX(wanted, duration / MAX_ROWS) : choose_interval(duration);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Interval));
    for (gint64 time = range.from; time < range.to; time += step)
        g_array_append_vals(rows, &(Interval){time, MIN(time + step, range.to)}, 1);
    return table_new_lazy(columns, rows, make_row, selection);
}
