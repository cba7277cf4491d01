#include "occupancy.h"

#include "viewer/timeline/bisect.h"

/* The kernel gives its busy time in hundredths of a second. */
enum { COUNTER_ERROR = 20000000 };

void occupancy_count_cores(const Gaps *gaps, Facts *facts)
{
    for (guint i = 1; i < gaps->by_cpu->len; i++)
        if (((const GArray *)gaps->by_cpu->pdata[i])->len > 0)
            facts->cores = MAX(facts->cores, i);
}

/* Whether the machine's busy time leaves no room for a core that was busy without our seeing it. */
static gboolean has_no_unseen_work(const GArray *counters, const Facts *facts, CoreRuns runs)
{
    if (counters->len < 2)
        return FALSE;
    const CounterReading *first = &g_array_index(counters, CounterReading, 0),
                         *last = first + counters->len - 1;
    double unseen = (double)last->totals.busy_ns - (double)first->totals.busy_ns;
    for (guint64 i = 0; i < runs.first_runs[facts->cores]; i++)
        unseen -= (double)MAX(
            MIN(runs.runs[i].end, last->time) - MAX(runs.runs[i].start, first->time), 0);
    return unseen < (double)MAX((last->time - first->time) / 2, COUNTER_ERROR);
}

/* Adds the parts of `time` in which no thread is known to have run on the core. */
static void add_without_runs(Gaps *unknown, CoreRuns runs, guint32 core, Interval time)
{
    guint64 i = runs.first_runs[core], end = runs.first_runs[core + 1], high = end;
    BISECT(i, high, middle, runs.runs[middle].end <= time.from);
    for (; time.from < time.to; i++) {
        gint64 to = i < end ? MIN(runs.runs[i].start, time.to) : time.to;
        if (to > time.from)
            gaps_add(unknown, (int)core, (Interval){time.from, to});
        time.from = i < end ? runs.runs[i].end : time.to;
    }
}

static void add_doubts(Gaps *unknown, const Gaps *gaps, const Facts *facts, const GArray *counters,
                       CoreRuns runs)
{
    for (guint i = 0; i < gaps->doubts->len; i++) {
        const Gap *doubt = &g_array_index(gaps->doubts, Gap, i);
        if (doubt->core < facts->cores)
            add_without_runs(unknown, runs, (guint32)doubt->core, doubt->time);
    }
    gboolean silent_is_idle = has_no_unseen_work(counters, facts, runs);
    for (guint32 core = 0; core < facts->cores; core++) {
        gint64 last = gaps_last_switch(gaps, (int)core);
        Interval gap;
        if (last < 0 && !silent_is_idle)
            add_without_runs(unknown, runs, core, (Interval){0, facts->duration});
        else if (gaps_find(gaps, (int)core, (Interval){MAX(last, 0), facts->duration}, &gap))
            add_without_runs(unknown, runs, core, (Interval){gap.from, facts->duration});
    }
    /* Only our own recordings have counters, and know of more cores than their events show. */
    if (!silent_is_idle && counters->len > 0)
        gaps_add(unknown, (int)facts->cores, (Interval){0, facts->duration});
}

GArray *occupancy_list_gaps(const Gaps *gaps, const Facts *facts, const GArray *counters,
                            CoreRuns runs)
{
    Gaps unknown;
    gaps_init(&unknown);
    g_autoptr(GArray) lost = gaps_list(gaps, facts->duration);
    for (guint i = 0; i < lost->len; i++) {
        const Gap *gap = &g_array_index(lost, Gap, i);
        if (gap->time.to > gap->time.from)
            gaps_add(&unknown, (int)gap->core, gap->time);
    }
    if (facts->sees_others)
        add_doubts(&unknown, gaps, facts, counters, runs);
    GArray *list = gaps_list(&unknown, facts->duration);
    gaps_clear(&unknown);
    return list;
}
