#include "tracer-stalls.h"

gboolean tracer_is_awaited(const SegmentWalk *walk)
{
    return !walk->selection->shows_tracer && state_is_wait(walk->segment->state) &&
           walk->selection->timeline->sites[walk->segment->site].is_tracers;
}

static int compare_starts(const void *a, const void *b)
{
    const Interval *left = a, *right = b;
    return (left->from > right->from) - (left->from < right->from);
}

static void unite(GArray *intervals)
{
    g_array_sort(intervals, compare_starts);
    Interval *all = (Interval *)intervals->data;
    guint kept = 0;
    for (guint i = 0; i < intervals->len; i++) {
        if (kept > 0 && all[i].from <= all[kept - 1].to)
            all[kept - 1].to = MAX(all[kept - 1].to, all[i].to);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(intervals, kept);
}

/* The index of the first of these disjoint intervals that ends after `time`, or their count. */
static guint find_after(const GArray *intervals, gint64 time)
{
    guint low = 0, high = intervals->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(intervals, Interval, middle).to > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

gint64 tracer_stalls_deduct(const GArray *stalls, Interval time)
{
    gint64 length = time.to - time.from;
    for (guint i = find_after(stalls, time.from); i < stalls->len; i++) {
        Interval stall = g_array_index(stalls, Interval, i);
        if (stall.from >= time.to)
            break;
        length -= MIN(stall.to, time.to) - MAX(stall.from, time.from);
    }
    return length;
}

static void add_uncovered(GArray *stalls, Interval wait, const GArray *busy)
{
    for (guint i = find_after(busy, wait.from); i < busy->len; i++) {
        Interval cover = g_array_index(busy, Interval, i);
        if (cover.from >= wait.to)
            break;
        if (cover.from > wait.from)
            g_array_append_vals(stalls, &(Interval){wait.from, cover.from}, 1);
        wait.from = cover.to;
    }
    if (wait.from < wait.to)
        g_array_append_val(stalls, wait);
}

GArray *tracer_stalls_find(const Selection *selection)
{
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(Interval));
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);)
        if (tracer_is_awaited(&walk))
            g_array_append_val(waits, walk.time);
    unite(waits);

    g_autoptr(GArray) busy = g_array_new(FALSE, FALSE, sizeof(Interval));
    for (SegmentWalk walk = {.selection = selection}; waits->len && segment_walk_next(&walk);)
        if (!state_is_wait(walk.segment->state) &&
            tracer_stalls_deduct(waits, walk.time) < walk.time.to - walk.time.from)
            g_array_append_val(busy, walk.time);
    unite(busy);

    GArray *stalls = g_array_new(FALSE, FALSE, sizeof(Interval));
    for (guint i = 0; i < waits->len; i++)
        add_uncovered(stalls, g_array_index(waits, Interval, i), busy);
    return stalls;
}
