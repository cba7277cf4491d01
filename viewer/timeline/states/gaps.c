#include "gaps.h"

#include "viewer/timeline/bisect.h"

void gaps_init(Gaps *gaps)
{
    *gaps =
        (Gaps){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), -1,
               g_array_new(FALSE, FALSE, sizeof(gint64)), g_array_new(FALSE, FALSE, sizeof(Gap))};
}

void gaps_clear(Gaps *gaps)
{
    g_ptr_array_unref(gaps->by_cpu);
    g_array_unref(gaps->switches);
    g_array_unref(gaps->doubts);
}

void gaps_add(Gaps *gaps, int cpu, Interval gap)
{
    while (gaps->by_cpu->len <= (guint)(cpu + 1))
        g_ptr_array_add(gaps->by_cpu, g_array_new(FALSE, FALSE, sizeof(Interval)));
    GArray *list = gaps->by_cpu->pdata[cpu + 1];
    guint first = 0, high = list->len;
    BISECT(first, high, middle, g_array_index(list, Interval, middle).to < gap.from);
    guint end = first;
    for (; end < list->len && g_array_index(list, Interval, end).from <= gap.to; end++) {
        Interval joined = g_array_index(list, Interval, end);
        gap = (Interval){MIN(gap.from, joined.from), MAX(gap.to, joined.to)};
    }
    g_array_remove_range(list, first, end - first);
    g_array_insert_val(list, first, gap);
    gaps->last_end = MAX(gaps->last_end, gap.to);
}

GArray *gaps_list(const Gaps *gaps, gint64 end)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Gap));
    for (guint i = 0; i < gaps->by_cpu->len; i++) {
        const GArray *list = gaps->by_cpu->pdata[i];
        for (guint j = 0; j < list->len && g_array_index(list, Interval, j).from < end; j++)
            g_array_append_vals(all, &(Gap){g_array_index(list, Interval, j), (gint64)i + ANY_CPU},
                                1);
    }
    return all;
}

void gaps_note_doubtful_switch(Gaps *gaps, int cpu, gboolean was_busy, gint64 now)
{
    if (cpu < 0)
        return;
    while (gaps->switches->len <= (guint)cpu)
        g_array_append_vals(gaps->switches, &(gint64){-1}, 1);
    gint64 *last = &g_array_index(gaps->switches, gint64, cpu);
    Interval gap = {0};
    if (was_busy && (*last < 0 || gaps_find(gaps, cpu, (Interval){*last, now}, &gap)))
        g_array_append_vals(gaps->doubts, &(Gap){{gap.from, now}, cpu}, 1);
    *last = now;
}

gboolean gaps_find(const Gaps *gaps, int cpu, Interval range, Interval *hull)
{
    *hull = (Interval){G_MAXINT64, G_MININT64};
    for (guint i = 0; gaps_reach_past(gaps, range.from) && i < gaps->by_cpu->len; i++) {
        if (cpu != ANY_CPU && i != 0 && i != (guint)cpu + 1)
            continue;
        const GArray *list = gaps->by_cpu->pdata[i];
        for (guint j = list->len; j > 0 && g_array_index(list, Interval, j - 1).to > range.from;
             j--) {
            Interval gap = g_array_index(list, Interval, j - 1);
            if (gap.from >= range.to)
                continue;
            hull->from = MIN(hull->from, MAX(gap.from, range.from));
            hull->to = MAX(hull->to, MIN(gap.to, range.to));
        }
    }
    return hull->from <= hull->to;
}
