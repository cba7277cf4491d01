#include "inflation.h"

#include "viewer/analysis/reports/reports.h"

/* Code that shares nothing can take a quarter longer once a virtual machine is busy. */
enum { MIN_PERCENT = 50, MIN_NS = 50 * 1000 * 1000 };

enum { MAX_FUNCTIONS = 5, MIN_FUNCTION_PERCENT = 5 };

/* Spinning, and what a contended lock costs. That takes in the cache misses of the data it guards.
 */
static gint64 cost_of_waiting(const Measures *measures)
{
    const GPtrArray *findings = measures->lists[TOPIC_FINDING];
    gint64 cost = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Measure *finding = findings->pdata[i];
        cost += g_str_equal(finding->key.name, "lock-contention") ? finding->ns : 0;
    }
    g_autoptr(Table) scaling = report_scaling(measures->selection);
    for (gsize row = 0; row < scaling->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        scaling->make_row(scaling, row, cells);
        if (g_str_equal(cells[table_column(scaling, "cause")].text, "spinning"))
            cost += cells[table_column(scaling, "core_ns")].integer;
    }
    return cost;
}

gint64 inflation_measure(const Measures *base, const Measures *run)
{
    if (!base->is_known[TOPIC_FUNCTION] || !run->is_known[TOPIC_FUNCTION])
        return 0;
    /* A finding's cost includes the samples in lock code, so only one of the two is taken off. */
    gint64 unexplained =
        run->cpu_ns - base->cpu_ns - MAX(cost_of_waiting(run) - cost_of_waiting(base), 0);
    gint64 growth = MIN(run->useful_ns - base->useful_ns, unexplained);
    return growth >= MAX(base->useful_ns / 100 * MIN_PERCENT, MIN_NS) ? growth : 0;
}

static int compare_growths(const void *a, const void *b)
{
    gint64 left = ((const Growth *)a)->growth_ns, right = ((const Growth *)b)->growth_ns;
    return (left < right) - (left > right);
}

GArray *inflation_find_functions(const Measures *base, const Measures *run)
{
    GArray *growths = g_array_new(FALSE, FALSE, sizeof(Growth));
    const GPtrArray *functions = run->lists[TOPIC_FUNCTION];
    for (guint i = 0; i < functions->len; i++) {
        const Measure *is = functions->pdata[i];
        const Measure *was = measures_find(base, TOPIC_FUNCTION, &is->key);
        Growth growth = {is->key.name, is->useful_ns, is->useful_ns - (was ? was->useful_ns : 0)};
        if (growth.growth_ns > 0)
            g_array_append_val(growths, growth);
    }
    g_array_sort(growths, compare_growths);

    /* The first stays, however thinly the growth is spread. */
    gint64 least = (run->useful_ns - base->useful_ns) / 100 * MIN_FUNCTION_PERCENT;
    guint kept = MIN(growths->len, MAX_FUNCTIONS);
    while (kept > 1 && g_array_index(growths, Growth, kept - 1).growth_ns < least)
        kept--;
    return g_array_set_size(growths, kept);
}
