/* Who had the machine's cores, in mean cores for each interval. */
#include "reports.h"
#include "viewer/timeline/runs.h"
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

static int count_cores(const Recording *recording, const Gap *gap)
{
    int all = recording_machine_cores(recording), seen = (int)recording->timeline->facts->cores;
    if (gap->core == ANY_CPU)
        return all;
    return gap->core < seen ? 1 : MAX(all - seen, 0);
}

gint64 utilization_lost_time(const Recording *recording, Interval range)
{
    const Timeline *timeline = recording->timeline;
    gint64 total = 0;
    for (gsize i = 0; i < timeline->gap_count; i++) {
        const Gap *gap = &timeline->gaps[i];
        gint64 time = MIN(gap->time.to, range.to) - MAX(gap->time.from, range.from);
        total += time > 0 ? time * count_cores(recording, gap) : 0;
    }
    return total;
}

/*
 * The index has each core's time by role, but here the target is the shown threads. So the totals
 * are corrected thread by thread: either for those whose role and visibility disagree, or for all
 * shown ones, whichever are fewer.
 */
typedef struct {
    GPtrArray *threads;
    gboolean begins_with_role;
} Corrections;

static Corrections list_corrections(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    gsize against_role = 0;
    for (gsize i = 0; i < timeline->thread_count; i++)
        against_role += selection->is_shown[i] != (timeline->threads[i].role == ROLE_TARGET);
    Corrections corrections = {g_ptr_array_new(), against_role < selection->threads->len};
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (selection->is_shown[i] !=
            (corrections.begins_with_role && timeline->threads[i].role == ROLE_TARGET))
            g_ptr_array_add(corrections.threads, (void *)&timeline->threads[i]);
    return corrections;
}

/* Returns the shown threads' time, and leaves the others' in `by_role`. */
static gint64 split_core_time(const Selection *selection, const Corrections *corrections,
                              Interval range, gint64 by_role[ROLES])
{
    const Timeline *timeline = selection->timeline;
    for (guint32 core = 0; core < timeline->facts->cores; core++) {
        RoleTimes times = runs_between(timeline, core, range);
        for (int role = 0; role < ROLES; role++)
            by_role[role] += times.ns[role];
    }
    gint64 target = corrections->begins_with_role ? by_role[ROLE_TARGET] : 0;
    by_role[ROLE_TARGET] -= target;
    for (guint i = 0; i < corrections->threads->len; i++) {
        const Thread *thread = corrections->threads->pdata[i];
        if (thread->start >= range.to || thread->end <= range.from)
            continue;
        gint64 time = totals_between(timeline, thread, range).ns[STATE_EXECUTION] *
                      (selection->is_shown[thread - timeline->threads] ? 1 : -1);
        target += time;
        by_role[thread->role] -= time;
    }
    return target;
}

static void make_row(const Selection *selection, const Corrections *corrections, Interval range,
                     Cell *cell)
{
    const Timeline *timeline = selection->timeline;
    gint64 duration = range.to - range.from, by_role[ROLES] = {0};
    gint64 target = split_core_time(selection, corrections, range, by_role);
    gint64 all = duration * recording_machine_cores(selection->recording);
    gint64 other = by_role[ROLE_OTHER] + by_role[ROLE_TARGET] + by_role[ROLE_TRACER];
    gint64 rest = MAX(all - target - other - by_role[ROLE_SYSTEM], 0);
    gint64 unknown = timeline->facts->has_scheduler
                         ? MIN(utilization_lost_time(selection->recording, range), rest)
                         : all;

    /* It is not known which task an interrupt ran on, so its time comes out of idle time first. */
    Counters counters = timeline_counters_between(timeline, range);
    if (timeline->facts->has_scheduler && !timeline->facts->sees_others) {
        gint64 unseen = CLAMP(counters.busy_ns - target - other, 0, rest - unknown);
        other += unseen;
        rest -= unseen;
        by_role[ROLE_TRACER] += MIN(counters.recorder_ns, unseen);
    }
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
    Corrections corrections = list_corrections(selection);
    Table *table = table_new(columns);
    for (gint64 time = range.from; time < range.to && !selection_is_cancelled(selection);
         time += MIN(step, duration)) {
        Cell cells[TABLE_MAX_COLUMNS];
        make_row(selection, &corrections, (Interval){time, time + MIN(step, range.to - time)},
                 cells);
        table_add_row(table, cells);
    }
    g_ptr_array_unref(corrections.threads);
    return table;
}
