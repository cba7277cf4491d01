#include "tail.h"

#include <math.h>
#include <string.h>

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/format/units.h"

Delays *tail_sum_typical(const DelayContext *context, const Kind *kind, guint count)
{
    guint middle = MIN(kind_rank(kind, 50), count - 1);
    guint reach = CLAMP(kind->sorted->len * TYPICAL_PERCENT / 200, 1, MOST_TYPICAL / 2);
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    for (guint rank = middle - MIN(middle, reach); rank <= middle + reach && rank < count; rank++) {
        const Timed *timed = kind_at(kind, rank);
        if (rank <= middle ||
            !reaches_percent(timed->duration, kind_at(kind, middle)->duration, SLOWER_PERCENT))
            g_ptr_array_add(spans, (void *)timed->span);
    }
    return delays_sum(context, (const Marker *const *)spans->pdata, spans->len);
}

Delays *tail_sum_peers(const DelayContext *context, const Kind *kind)
{
    return kind->sorted->len >= FEWEST_ALIKE ? tail_sum_typical(context, kind, kind->sorted->len)
                                             : NULL;
}

static TallyKey tally_key(DelayKey key)
{
    return (TallyKey){{key.kind, key.is_queued, key.subject, key.detail}};
}

/* `places` has each key's number in the array, plus one, as its count. */
static Difference *get_difference(Tail *tail, Tally *places, DelayKey key)
{
    TallyEntry *entry = tally_get(places, tally_key(key));
    if (entry->count == 0) {
        Difference difference = {key, .delay = g_hash_table_lookup(tail->slow->by_key, &key)};
        entry->count = g_array_append_val(tail->differences, difference)->len;
    }
    return &g_array_index(tail->differences, Difference, entry->count - 1);
}

/*
 * A short span may have no sample. Execution is then compared as a whole, or if only the typical
 * spans lack samples, theirs is taken to be in the same functions as the slow ones'.
 */
static void add_typical(Tail *tail, Tally *places, const Delays *typical)
{
    double spans = (double)typical->spans;
    for (guint i = 0; i < typical->list->len; i++) {
        const Delay *delay = typical->list->pdata[i];
        guint32 queued = delay->key.is_queued;
        gboolean has_samples = typical->samples[queued] > 0 && tail->slow->samples[queued] > 0;
        get_difference(tail, places, delay->key)->typical +=
            llround((has_samples ? delay_total(typical, delay) : (double)delay->waited) / spans);
    }
    for (guint32 queued = 0; queued < 2; queued++) {
        double execution = (double)typical->execution[queued] / spans;
        gint64 samples = tail->slow->samples[queued];
        if (samples == 0 && execution > 0)
            get_difference(tail, places, (DelayKey){.kind = DELAY_EXECUTION, queued})->typical +=
                llround(execution);
        for (guint i = 0; samples > 0 && typical->samples[queued] == 0 && i < tail->slow->list->len;
             i++) {
            const Delay *delay = tail->slow->list->pdata[i];
            if (delay->key.is_queued == queued)
                get_difference(tail, places, delay->key)->typical +=
                    llround(execution * (double)delay->samples / (double)samples);
        }
    }
}

/* What rounding has left over goes to the largest. */
static void round_off(Tail *tail)
{
    Difference *all = (Difference *)tail->differences->data, *slow = all, *typical = all;
    gint64 slow_rest = tail->slow_mean, typical_rest = tail->typical_mean;
    for (Difference *one = all; one < all + tail->differences->len; one++) {
        slow = one->slow > slow->slow ? one : slow;
        typical = one->typical > typical->typical ? one : typical;
        slow_rest -= one->slow;
        typical_rest -= one->typical;
    }
    if (tail->differences->len > 0) {
        slow->slow += slow_rest;
        typical->typical += typical_rest;
    }
}

static int compare_extras(const void *a, const void *b)
{
    gint64 left = difference_extra(a), right = difference_extra(b);
    return (left < right) - (left > right);
}

static int compare_times(const void *a, const void *b)
{
    gint64 left = ((const Difference *)a)->slow, right = ((const Difference *)b)->slow;
    return (left < right) - (left > right);
}

DelayKey delay_root(const Delay *delay)
{
    DelayKey key = delay->key;
    const Delay *deed = key.kind == DELAY_LOCK ? delays_find_heaviest(delay->behind) : NULL;
    if (deed && deed->key.kind != DELAY_EXECUTION && deed->key.kind != DELAY_UNKNOWN)
        return delay_root(deed);
    key.is_queued = FALSE;
    if (key.kind == DELAY_PREEMPTION)
        key.detail = 0;
    return key;
}

typedef gboolean (*Membership)(const Difference *difference, DelayKey root);

static gboolean has_root(const Difference *difference, DelayKey root)
{
    DelayKey own = difference->delay ? delay_root(difference->delay) : difference->key;
    own.is_queued = FALSE;
    return memcmp(&own, &root, sizeof root) == 0;
}

static gboolean is_execution(const Difference *difference, G_GNUC_UNUSED DelayKey root)
{
    return difference->key.kind == DELAY_EXECUTION;
}

static gboolean is_backlog(const Difference *difference, G_GNUC_UNUSED DelayKey root)
{
    return difference->is_backlog;
}

static gint64 sum_group(const Tail *tail, Membership belongs, DelayKey root)
{
    gint64 sum = 0;
    for (guint i = 0; i < tail->differences->len; i++) {
        const Difference *one = &g_array_index(tail->differences, Difference, i);
        sum += belongs(one, root) ? difference_extra(one) : 0;
    }
    return sum;
}

/*
 * Takes a group of differences as the cause. One that the work met itself leads, unless it is
 * ordinary: then the queue was simply long.
 */
static gboolean try_group(Tail *tail, Membership belongs, DelayKey root, int percent)
{
    const Difference *all = (const Difference *)tail->differences->data, *first = NULL, *own = NULL;
    gint64 sum = sum_group(tail, belongs, root), queued = 0;
    for (const Difference *one = all; one < all + tail->differences->len; one++) {
        if (!belongs(one, root))
            continue;
        queued += one->key.is_queued ? difference_extra(one) : 0;
        first = first || !one->delay ? first : one;
        own = own || !one->delay || one->key.is_queued ? own : one;
    }
    if (!first || !reaches_percent(sum, tail->slow_mean - tail->typical_mean, percent))
        return FALSE;
    gboolean leads =
        own &&
        (reaches_percent(difference_extra(own), sum, OWN_PART_PERCENT) ||
         (own->delay->most >= OUTLIER_FACTOR * tail->typical_mean &&
          own->delay->most >= OUTLIER_FACTOR * tail->context->hand_overs->waits->sample_period));
    if (belongs == is_execution && !leads)
        return FALSE;
    tail->lead = leads ? own : first;
    tail->explained = sum;
    tail->has_followers = !tail->lead->key.is_queued && reaches_percent(queued, sum, ASIDE_PERCENT);
    return TRUE;
}

static gint64 time_under(const Tail *tail, const Frame *function)
{
    const Timeline *timeline = tail->context->timeline;
    gint64 total = 0;
    for (guint i = 0; i < tail->slow->list->len; i++) {
        const Delay *delay = tail->slow->list->pdata[i];
        for (guint j = 0; delay->key.kind == DELAY_EXECUTION && j < delay->places->entries->len;
             j++) {
            const TallyEntry *entry = tally_entry(delay->places, j);
            guint32 node = entry->key.parts[PLACE_STACK];
            while (node && function &&
                   timeline_frame(timeline, node)->function != function->function)
                node = timeline->nodes[node].caller;
            total += node ? entry->total : 0;
        }
    }
    return total;
}

static const Frame *find_common_caller(const Tail *tail)
{
    Path path;
    path_of(&path, tail->context->timeline, delay_find_place(tail->lead->delay).parts[PLACE_STACK]);
    gint64 all = time_under(tail, NULL);
    for (int i = path.count - 1; i >= 0; i--)
        if (frame_is_named(path.frames[i]) &&
            reaches_percent(time_under(tail, path.frames[i]), all, DOMINANT_PERCENT))
            return path.frames[i];
    return NULL;
}

/* Without samples of the typical spans, it cannot be told from other work. */
static gboolean is_usual_work(const Delay *delay, const Delays *typical)
{
    DelayKey key = delay->key;
    key.is_queued = FALSE;
    const Delay *usual = g_hash_table_lookup(typical->by_key, &key);
    return key.kind == DELAY_EXECUTION &&
           (delay->samples == 0 || typical->samples[FALSE] == 0 ||
            (usual &&
             reaches_percent(usual->samples, typical->samples[FALSE], USUAL_WORK_PERCENT)));
}

static void mark_backlog(Tail *tail, const Delays *typical)
{
    for (guint i = 0; i < tail->differences->len; i++) {
        Difference *one = &g_array_index(tail->differences, Difference, i);
        const Delay *work = one->key.is_queued ? one->delay : NULL;
        if (one->delay && one->key.kind == DELAY_PREEMPTION)
            work = delays_find_heaviest(one->delay->behind);
        one->is_backlog = work && is_usual_work(work, typical);
    }
}

static gboolean try_roots(Tail *tail, gboolean of_backlog, int percent)
{
    for (guint i = 0; i < MIN(tail->differences->len, TRIED_CAUSES); i++) {
        const Difference *one = &g_array_index(tail->differences, Difference, i);
        if (one->delay && (of_backlog || (!one->is_backlog && one->key.kind != DELAY_EXECUTION)) &&
            try_group(tail, has_root, delay_root(one->delay), percent))
            return TRUE;
    }
    return FALSE;
}

/* Work piles up behind a stall, and those at the back also wait for that to be done. */
static gboolean try_stall_with_backlog(Tail *tail)
{
    gint64 backlog = sum_group(tail, is_backlog, (DelayKey){0}),
           extra = tail->slow_mean - tail->typical_mean;
    int percent =
        MAX(OWN_PART_PERCENT, DOMINANT_PERCENT - (int)(100.0 * (double)backlog / (double)extra));
    if (!try_roots(tail, FALSE, percent))
        return FALSE;
    tail->explained += backlog;
    tail->has_followers = TRUE;
    return TRUE;
}

static void find_cause(Tail *tail, const Delays *typical)
{
    mark_backlog(tail, typical);
    gboolean is_found = try_roots(tail, FALSE, DOMINANT_PERCENT) || try_stall_with_backlog(tail) ||
                        try_roots(tail, TRUE, DOMINANT_PERCENT);
    if (!is_found && (is_found = try_group(tail, is_execution, (DelayKey){0}, DOMINANT_PERCENT)))
        tail->function = find_common_caller(tail);
    if (!is_found)
        is_found = tail->is_backlog = try_group(tail, is_backlog, (DelayKey){0}, DOMINANT_PERCENT);
    gboolean varies = !tail->lead->key.is_queued && is_usual_work(tail->lead->delay, typical);
    tail->shape = !is_found ? TAIL_MIXED : varies ? TAIL_VARIES : TAIL_ONE_CAUSE;
}

static void judge(Tail *tail, const Delays *typical)
{
    gboolean is_slow = typical && tail->slow_mean > tail->typical_mean &&
                       reaches_percent(tail->slow_mean, tail->typical_mean, SLOWER_PERCENT);
    tail->shape = tail->slowest->is_open || tail->slowest->is_cut ? TAIL_UNFINISHED
                  : typical                                       ? TAIL_ORDINARY
                                                                  : TAIL_ALONE;
    g_array_sort(tail->differences, is_slow ? compare_extras : compare_times);
    const Difference *first = (const Difference *)tail->differences->data;
    if (tail->differences->len == 0 || !first->delay)
        return;
    tail->lead = first;
    tail->explained = is_slow ? difference_extra(first) : first->slow;
    if (!is_slow)
        return;
    tail->is_detached =
        tail->slow_mean >= OUTLIER_FACTOR * kind_percentile(tail->kind, BODY_PERCENT);
    find_cause(tail, typical);
}

Tail *tail_compare(const DelayContext *context, const Kind *kind, const Marker *const *spans,
                   gsize count, const Delays *typical)
{
    Tail *tail = g_new(Tail, 1);
    *tail = (Tail){context, kind, delays_sum(context, spans, count), spans[0],
                   .differences = g_array_new(FALSE, FALSE, sizeof(Difference))};
    for (gsize i = 1; i < count; i++)
        tail->slowest = spans[i]->duration > tail->slowest->duration ? spans[i] : tail->slowest;
    /* A cancelled sum may lack spans. */
    tail->slow_mean = tail->slow->total / MAX(tail->slow->spans, 1);
    typical = typical && typical->spans > 0 ? typical : NULL;
    tail->typical_mean = typical ? typical->total / typical->spans : 0;
    g_autoptr(Tally) places = tally_new();
    for (guint i = 0; i < tail->slow->list->len; i++) {
        const Delay *delay = tail->slow->list->pdata[i];
        get_difference(tail, places, delay->key)->slow =
            llround(delay_total(tail->slow, delay) / (double)tail->slow->spans);
    }
    if (typical)
        add_typical(tail, places, typical);
    round_off(tail);
    judge(tail, typical);
    return tail;
}

Tail *tail_of_kind(const DelayContext *context, const Kind *kind, double percent)
{
    guint all = kind->sorted->len;
    guint count = (guint)ceil(all * (percent > 0 ? percent : TAIL_PERCENT) / 100 - 1e-9);
    count = CLAMP(MAX(count, percent > 0 ? 1 : FEWEST_SLOW), 1, all / 2);
    g_autofree const Marker **spans = g_new(const Marker *, count);
    for (guint i = 0; i < count; i++)
        spans[i] = kind_at(kind, all - 1 - i)->span;
    g_autoptr(Delays) typical = tail_sum_typical(context, kind, all - count);
    return tail_compare(context, kind, spans, count, typical);
}

Tail *tail_of_span(const DelayContext *context, const Kind *kind, const Marker *span)
{
    g_autoptr(Delays) typical =
        span->is_open || span->is_cut ? NULL : tail_sum_peers(context, kind);
    return tail_compare(context, kind, &span, 1, typical);
}

void tail_free(Tail *tail)
{
    if (!tail)
        return;
    delays_free(tail->slow);
    g_array_unref(tail->differences);
    g_free(tail);
}
