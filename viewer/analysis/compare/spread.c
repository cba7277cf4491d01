/*
 * Noise on a shared machine multiplies a time, and now and then spoils one run altogether. So the
 * spread is taken of logarithms, as the median distance between two runs of the same side (Shamos's
 * estimator), which one spoiled run does not widen. The interval is Student's, for two medians.
 */
#include "spread.h"

#include <math.h>
#include <stdlib.h>

/* For a normal distribution: the median distance between two values, in standard deviations. */
static const double DISTANCE_PER_DEVIATION = 0.9539;

/* That distance tells about as much as the standard deviation of this share of the runs. */
static const double EFFICIENCY = 0.75;

/* Each run is held against this many others at most, so that the cost is linear. */
enum { MOST_PARTNERS = 64 };

static int compare_values(const void *a, const void *b)
{
    gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
    return (left > right) - (left < right);
}

gint64 times_median(Times times)
{
    if (times.count == 0)
        return 0;
    qsort(times.values, times.count, sizeof *times.values, compare_values);
    return (times.values[(times.count - 1) / 2] + times.values[times.count / 2]) / 2;
}

static int compare_distances(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static gboolean add_distances(GArray *distances, Times times)
{
    for (guint i = 0; i < times.count; i++) {
        if (times.values[i] <= 0)
            return FALSE;
        for (guint j = i - MIN(i, MOST_PARTNERS); j < i; j++) {
            double distance = fabs(log((double)times.values[i] / (double)times.values[j]));
            g_array_append_val(distances, distance);
        }
    }
    return times.count > 0;
}

/* The 97.5th percentile of Student's t. */
static double student_factor(guint freedom)
{
    static const double first[] = {12.71, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
    return freedom <= G_N_ELEMENTS(first) ? first[MAX(freedom, 1) - 1] : 1.96 + 2.7 / freedom;
}

/* In units of one run's variance. The median of one or two is their mean. */
static double variance_of_median(guint count)
{
    return (count > 2 ? G_PI / 2 : 1) / count;
}

Change change_between(Times before, Times after)
{
    g_autoptr(GArray) distances = g_array_new(FALSE, FALSE, sizeof(double));
    gboolean has_interval =
        add_distances(distances, before) && add_distances(distances, after) && distances->len > 0;
    Change change = {times_median(before), times_median(after), .has_interval = has_interval};
    change.percent = 100.0 * (double)(change.after - change.before) / (double)MAX(change.before, 1);
    if (!has_interval)
        return change;
    g_array_sort(distances, compare_distances);
    double deviation =
        g_array_index(distances, double, distances->len / 2) / DISTANCE_PER_DEVIATION;
    double margin = student_factor((guint)(EFFICIENCY * (before.count + after.count - 2))) *
                    deviation *
                    sqrt(variance_of_median(before.count) + variance_of_median(after.count));
    double ratio = (double)change.after / (double)change.before;
    change.low_percent = 100 * (ratio * exp(-margin) - 1);
    change.high_percent = 100 * (ratio * exp(margin) - 1);
    return change;
}
