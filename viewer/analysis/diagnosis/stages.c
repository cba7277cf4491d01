#include "stages.h"

#include "thresholds.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/turns.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

enum { WAKER, WAITER, STACK, HANDS_OVER };

static gint64 life_in(const Selection *selection, const Thread *thread)
{
    return MAX(MIN(thread->end, selection->range.to) - MAX(thread->start, selection->range.from),
               0);
}

static gboolean is_always_busy(const Selection *selection, const Thread *thread)
{
    Totals totals = totals_between(selection->timeline, thread, selection->range);
    return reaches_percent(totals.ns[STATE_EXECUTION] + totals.ns[STATE_PREEMPTION],
                           life_in(selection, thread), STAGE_BUSY_PERCENT);
}

static gint64 work_of(const Selection *selection, guint32 reference)
{
    return totals_between(selection->timeline, timeline_thread(selection->timeline, reference),
                          selection->range)
        .ns[STATE_EXECUTION];
}

/*
 * A thread that runs the same code is a peer at a barrier, and no neighbour, unless it is woken as
 * a queue wakes. So are the threads of a pipeline of like stages, which wait at two places.
 */
static Stage weigh(const Selection *selection, const Codes *codes, const GSList *ended,
                   guint32 waker)
{
    g_autoptr(Tally) others = tally_new(), peers = tally_new(), places = tally_new();
    for (; ended; ended = ended->next) {
        const TallyEntry *entry = ended->data;
        const guint32 *parts = entry->key.parts;
        if (entry->count < STAGE_WAKE_UPS / 2)
            continue;
        gboolean is_peer =
            !parts[HANDS_OVER] && codes_shares_work(codes, parts[WAITER] - 1, waker - 1);
        TallyEntry *sum = tally_get(is_peer ? peers : others, (TallyKey){{parts[WAITER]}});
        sum->count += entry->count;
        /* One long wait beside a few brief ones is no stream. */
        sum->total += entry->total - entry->most;
        if (is_peer &&
            reaches_percent(entry->total, work_of(selection, waker), STAGE_WAITED_PERCENT))
            tally_get(places, (TallyKey){{parts[STACK]}});
    }
    const Tally *neighbours = places->entries->len > 1 && peers->entries->len > 1 ? peers : others;
    Stage stage = {.neighbours = neighbours->entries->len};
    gint64 their_work = 0;
    for (guint i = 0; i < neighbours->entries->len; i++) {
        stage.wake_ups += tally_entry(neighbours, i)->count;
        stage.waited += tally_entry(neighbours, i)->total;
        their_work += work_of(selection, tally_entry(neighbours, i)->key.parts[0]);
    }
    /* One neighbour that does next to nothing only looks on, as one that prints the progress. */
    gboolean is_pipeline =
        stage.neighbours > 1 ||
        reaches_percent(their_work, work_of(selection, waker), NEIGHBOUR_PERCENT);
    return is_pipeline ? stage : (Stage){0};
}

/* The one thread that is always busy for most of the time, or NULL. */
static const Thread *find_busiest(const Selection *selection)
{
    const Thread *busiest = NULL;
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (life_in(selection, thread) * 2 < selection->range.to - selection->range.from ||
            !is_always_busy(selection, thread))
            continue;
        if (busiest)
            return NULL;
        busiest = thread;
    }
    return busiest;
}

/* Without wakers: the thread that runs while others wait, if it has their descriptor's other end,
 * or is another kind of thread in their process. */
static const Thread *guess_waker(const Waits *waits, const SegmentWalk *walk, const Thread *busiest)
{
    const WaitObject *object = wait_object(&waits->timeline, walk->segment);
    if (!busiest || busiest == walk->thread || walk->thread->is_housekeeper)
        return NULL;
    if (object->ends[0])
        return object->ends[0] == busiest->process || object->ends[1] == busiest->process ? busiest
                                                                                          : NULL;
    return busiest->process == walk->thread->process &&
                   !waits_is_in_scheduler(waits, walk->segment) &&
                   !waits->timeline.sites[walk->segment->site].has_timeout &&
                   busiest->start_function && walk->thread->start_function &&
                   busiest->start_function != walk->thread->start_function
               ? busiest
               : NULL;
}

GHashTable *stages_find_slow(const Selection *selection, const Waits *waits, const Codes *codes)
{
    const Timeline *timeline = selection->timeline;
    const Thread *busiest = timeline_estimates(timeline) ? find_busiest(selection) : NULL;
    g_autoptr(Tally) ended = tally_new(), wakers = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        const Segment *segment = walk.segment;
        const Thread *waker =
            busiest ? guess_waker(waits, &walk, busiest) : wait_waker(timeline, segment);
        if (!waker || waits_is_at_barrier(waits, segment) ||
            waits_kind(waits, walk.thread, walk.index) != WAIT_IDLE)
            continue;
        gboolean hands_over = segment->other_stack && !waits_is_in_scheduler(waits, segment) &&
                              !wait_ends_like_a_barrier(timeline, segment);
        guint32 reference = timeline_reference(timeline, waker);
        tally_add(ended,
                  (TallyKey){{reference, timeline_reference(timeline, walk.thread), segment->stack,
                              hands_over}},
                  walk.time.to - walk.time.from);
        tally_add(wakers, (TallyKey){{reference}}, 1);
    }
    g_autoptr(GHashTable) by_waker = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ended->entries->len; i++) {
        void *waker = GUINT_TO_POINTER(tally_entry(ended, i)->key.parts[WAKER]);
        g_hash_table_insert(
            by_waker, waker,
            g_slist_prepend(g_hash_table_lookup(by_waker, waker), ended->entries->pdata[i]));
    }
    GHashTable *slow = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < wakers->entries->len; i++) {
        guint32 waker = tally_entry(wakers, i)->key.parts[0];
        const Thread *thread = timeline_thread(timeline, waker);
        g_autoptr(GSList) its_own = g_hash_table_lookup(by_waker, GUINT_TO_POINTER(waker));
        if (tally_entry(wakers, i)->count < STAGE_WAKE_UPS || !is_always_busy(selection, thread))
            continue;
        Stage stage = weigh(selection, codes, its_own, waker);
        if (stage.wake_ups >= STAGE_WAKE_UPS &&
            reaches_percent(stage.waited, life_in(selection, thread), STAGE_WAITED_PERCENT))
            g_hash_table_insert(slow, GUINT_TO_POINTER(waker), g_memdup2(&stage, sizeof stage));
    }
    return slow;
}
