#include "follow.h"

#include "viewer/analysis/diagnosis/thresholds.h"

typedef struct {
    const HandOvers *hand_overs;
    StretchVisitor visit;
    void *data;
    const Thread *waiters[FOLLOWED_HELPERS];
    int depth;
} Walk;

/* The thread of the program that ended a wait which was at no lock, or NULL. */
static const Thread *find_helper(const Walk *walk, const Thread *thread, guint64 index)
{
    const Timeline *timeline = walk->hand_overs->timeline;
    const Thread *waker = state_is_wait(timeline->segments[index].state)
                              ? wait_waker(timeline, &timeline->segments[index])
                              : NULL;
    if (!waker || waker == thread || walk->depth == FOLLOWED_HELPERS)
        return NULL;
    for (int i = 0; i < walk->depth; i++)
        if (walk->waiters[i] == waker)
            return NULL;
    WaitKind kind = waits_kind(walk->hand_overs->waits, thread, index);
    gboolean is_at_lock =
        lock_table_find(&walk->hand_overs->waits->locks, &timeline->segments[index]) != 0;
    gboolean is_for_work = kind == WAIT_IDLE || kind == WAIT_BLOCKING || kind == WAIT_UNKNOWN;
    return is_for_work && !is_at_lock ? waker : NULL;
}

static void visit_part(const Walk *walk, Stretch stretch, gint64 from, gint64 to)
{
    stretch.time = (Interval){from, to};
    if (from < to)
        walk->visit(&stretch, walk->data);
}

static void walk_thread(Walk *walk, Stretch whole);

/* Outside the helper's life, the wait stays the waiter's. */
static void walk_helper(Walk *walk, Stretch wait, Interval whole_wait, const Thread *helper)
{
    gint64 from = CLAMP(helper->start, wait.time.from, wait.time.to),
           to = CLAMP(helper->end, from, wait.time.to);
    const Marker *flow = hand_overs_find_flow(walk->hand_overs, wait.thread, helper, whole_wait);
    gint64 taken = flow ? CLAMP(flow->start + flow->duration, from, to) : from;
    visit_part(walk, wait, wait.time.from, from);
    walk->waiters[walk->depth++] = wait.thread;
    walk_thread(walk, (Stretch){{from, taken}, helper, NULL, TRUE});
    walk_thread(walk, (Stretch){{taken, to}, helper, NULL, wait.is_queued});
    walk->depth--;
    visit_part(walk, wait, to, wait.time.to);
}

static void walk_thread(Walk *walk, Stretch whole)
{
    const Timeline *timeline = walk->hand_overs->timeline;
    const Thread *thread = whole.thread;
    gint64 now = whole.time.from;
    guint64 end = thread && now < whole.time.to ? thread->first_segment + thread->segment_count : 0;
    for (guint64 i = end ? timeline_find_segment(timeline, thread, now) : 0;
         i < end && timeline->segment_starts[i] < whole.time.to; i++) {
        Interval time = timeline_segment_time(timeline, thread, i);
        Stretch part = {{MAX(time.from, now), MIN(time.to, whole.time.to)},
                        thread,
                        &timeline->segments[i],
                        whole.is_queued};
        visit_part(walk, whole, now, part.time.from);
        const Thread *helper = find_helper(walk, thread, i);
        if (helper)
            walk_helper(walk, part, time, helper);
        else
            visit_part(walk, part, part.time.from, part.time.to);
        now = part.time.to;
    }
    visit_part(walk, whole, now, whole.time.to);
}

void follow_thread(const HandOvers *hand_overs, Stretch whole, StretchVisitor visit, void *data)
{
    Walk walk = {hand_overs, visit, data, .depth = 0};
    walk_thread(&walk, whole);
}

/* No one piece of work lasts for all of a scenario, or of a span that was forgotten. */
static gboolean is_followed(const HandOvers *hand_overs, const Marker *span)
{
    return span->type == MARKER_FLOW ||
           (span->type == MARKER_SPAN && (!span->is_open || hand_overs->hands_over[span->channel]));
}

static void keep_stretch(const Stretch *stretch, void *data)
{
    *(Stretch *)data = *stretch;
}

Whereabouts follow_to_instant(const HandOvers *hand_overs, const Marker *span, gint64 time)
{
    Route route;
    route_find(&route, hand_overs, span);
    const Leg *leg = route.legs;
    gboolean is_inferred = FALSE;
    while (leg + 1 < route.legs + route.count && leg->time.to <= time)
        is_inferred |= leg++->is_inferred;
    if (leg->sender || !leg->thread)
        return (Whereabouts){leg->sender ? leg->sender : marker_thread(hand_overs->timeline, span),
                             FALSE, leg->sender != NULL, is_inferred || leg->is_inferred};
    Stretch found = {.time = {time, time + 1}, leg->thread};
    if (is_followed(hand_overs, span))
        follow_thread(hand_overs, found, keep_stretch, &found);
    return (Whereabouts){found.is_queued ? leg->thread : found.thread, !found.is_queued,
                         found.is_queued, is_inferred};
}

enum { BLOCK_SEGMENTS = 64 };

struct SpanAdder {
    HandOvers *hand_overs;
    GHashTable *blocks; /* of SpanTimes, by a segment's index over BLOCK_SEGMENTS */
};

SpanAdder *span_adder_new(const Selection *selection)
{
    SpanAdder *adder = g_new(SpanAdder, 1);
    *adder =
        (SpanAdder){hand_overs_get(selection), g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return adder;
}

void span_adder_free(SpanAdder *adder)
{
    hand_overs_unref(adder->hand_overs);
    g_hash_table_unref(adder->blocks);
    g_free(adder);
}

static void add_stretch(const Stretch *stretch, void *data)
{
    SpanTimes *sum = data;
    State state = stretch->segment ? stretch->segment->state : STATE_UNKNOWN;
    *(stretch->is_queued ? &sum->queued : &sum->ns[state]) += stretch->time.to - stretch->time.from;
}

static void add_walked(const SpanAdder *adder, const Thread *thread, Interval time, SpanTimes *sum)
{
    follow_thread(adder->hand_overs, (Stretch){.time = time, thread}, add_stretch, sum);
}

static void add_times(SpanTimes *sum, const SpanTimes *part)
{
    for (int state = 0; state < STATES; state++)
        sum->ns[state] += part->ns[state];
    sum->queued += part->queued;
}

/*
 * Of `count` blocks from `first`. It is a power of two that divides `first`, as in a binary tree.
 */
static const SpanTimes *get_blocks(SpanAdder *adder, const Thread *thread, guint64 first,
                                   guint64 count)
{
    void *key = GSIZE_TO_POINTER(2 * first + count);
    SpanTimes *sum = g_hash_table_lookup(adder->blocks, key);
    if (sum)
        return sum;
    sum = g_new0(SpanTimes, 1);
    const gint64 *starts = adder->hand_overs->timeline->segment_starts;
    if (count == 1)
        add_walked(adder, thread,
                   (Interval){starts[first * BLOCK_SEGMENTS], starts[(first + 1) * BLOCK_SEGMENTS]},
                   sum);
    for (guint64 half = 0; count > 1 && half < 2; half++)
        add_times(sum, get_blocks(adder, thread, first + half * count / 2, count / 2));
    g_hash_table_insert(adder->blocks, key, sum);
    return sum;
}

static void add_leg(SpanAdder *adder, const Thread *thread, Interval time, SpanTimes *sum)
{
    const Timeline *timeline = adder->hand_overs->timeline;
    guint64 block = timeline_find_segment(timeline, thread, time.from) / BLOCK_SEGMENTS + 1,
            last = timeline_find_segment(timeline, thread, time.to);
    if (last == thread->first_segment + thread->segment_count && last > 0)
        last--;
    guint64 end = last / BLOCK_SEGMENTS;
    if (block >= end) {
        add_walked(adder, thread, time, sum);
        return;
    }
    add_walked(adder, thread,
               (Interval){time.from, timeline->segment_starts[block * BLOCK_SEGMENTS]}, sum);
    add_walked(adder, thread, (Interval){timeline->segment_starts[end * BLOCK_SEGMENTS], time.to},
               sum);
    for (guint64 count; block < end; block += count) {
        for (count = block & -block; block + count > end;)
            count /= 2;
        add_times(sum, get_blocks(adder, thread, block, count));
    }
}

void span_adder_add(SpanAdder *adder, const Marker *span, SpanTimes *sum)
{
    const Timeline *timeline = adder->hand_overs->timeline;
    gint64 unseen = span->duration;
    if (!is_followed(adder->hand_overs, span)) {
        Totals totals = totals_between(timeline, marker_thread(timeline, span), marker_time(span));
        for (int state = 0; state < STATES; state++) {
            sum->ns[state] += totals.ns[state];
            unseen -= totals.ns[state];
        }
        sum->ns[STATE_UNKNOWN] += unseen;
        return;
    }
    Route route;
    route_find(&route, adder->hand_overs, span);
    gboolean is_inferred = FALSE;
    for (const Leg *leg = route.legs; leg < route.legs + route.count; leg++) {
        is_inferred |= leg->is_inferred;
        if (leg->sender || !leg->thread)
            *(leg->sender ? &sum->queued : &sum->ns[STATE_UNKNOWN]) +=
                leg->time.to - leg->time.from;
        else
            add_leg(adder, leg->thread, leg->time, sum);
    }
    sum->inferred += is_inferred;
}
