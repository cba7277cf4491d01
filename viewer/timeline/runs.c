#include "runs.h"

#include <stdlib.h>

#include "bisect.h"

static int compare_starts(const void *a, const void *b)
{
    const Run *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

void runs_put_in_order(Run *runs, guint64 count)
{
    guint64 sorted = 1;
    while (sorted < count && runs[sorted].start >= runs[sorted - 1].end)
        sorted++;
    if (sorted >= count)
        return;
    qsort(runs, count, sizeof *runs, compare_starts);
    for (guint64 i = 1; i < count; i++) {
        runs[i].start = MAX(runs[i].start, runs[i - 1].end);
        runs[i].end = MAX(runs[i].end, runs[i].start);
    }
}

void runs_summarize(const Run *runs, guint64 count, const Thread *threads, RoleTimes *summaries)
{
    RoleTimes times = {0};
    for (guint64 i = 0; i < count; i++) {
        times.ns[threads[runs[i].thread].role] += runs[i].end - runs[i].start;
        if ((i + 1) % RUN_SUMMARY_STEP == 0)
            summaries[(i + 1) / RUN_SUMMARY_STEP] = times;
    }
}

guint64 runs_find(const Timeline *timeline, guint32 core, gint64 time)
{
    guint64 low = timeline->first_runs[core], high = timeline->first_runs[core + 1];
    BISECT(low, high, middle, timeline->runs[middle].end <= time);
    return low;
}

/*
 * The totals include the cores before this one. That part cancels when two totals are subtracted.
 */
static RoleTimes times_at(const Timeline *timeline, guint32 core, gint64 time)
{
    const Run *runs = timeline->runs;
    guint64 current = runs_find(timeline, core, time);
    RoleTimes times = timeline->run_summaries[current / RUN_SUMMARY_STEP];
    for (guint64 i = current - current % RUN_SUMMARY_STEP; i < current; i++)
        times.ns[timeline->threads[runs[i].thread].role] += runs[i].end - runs[i].start;
    if (current < timeline->first_runs[core + 1] && runs[current].start < time)
        times.ns[timeline->threads[runs[current].thread].role] += time - runs[current].start;
    return times;
}

RoleTimes runs_between(const Timeline *timeline, guint32 core, Interval range)
{
    RoleTimes times = times_at(timeline, core, range.to),
              before = times_at(timeline, core, range.from);
    for (int role = 0; role < ROLES; role++)
        times.ns[role] -= before.ns[role];
    return times;
}
