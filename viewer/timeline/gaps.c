#include "gaps.h"

void gaps_init(Gaps *gaps)
{
    *gaps = (Gaps){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), -1};
}

void gaps_clear(Gaps *gaps)
{
    g_ptr_array_unref(gaps->by_cpu);
}

void gaps_add(Gaps *gaps, int cpu, Interval gap)
{
    while (gaps->by_cpu->len <= (guint)(cpu + 1))
        g_ptr_array_add(gaps->by_cpu, g_array_new(FALSE, FALSE, sizeof(Interval)));
    GArray *list = gaps->by_cpu->pdata[cpu + 1];
    Interval *last = list->len ? &g_array_index(list, Interval, list->len - 1) : NULL;
    if (last && gap.from <= last->to)
        last->to = MAX(last->to, gap.to);
    else
        g_array_append_val(list, gap);
    gaps->last_end = MAX(gaps->last_end, gap.to);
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
