/*
 * A span that another thread left was handed over. Flows say when, and are followed forwards from
 * the thread that entered it. Where they do not lead to the thread that left it, the way is
 * inferred backwards from that thread: it took the work up when it was woken for it, or else when
 * it finished its previous piece.
 */
#include "hand-overs.h"

#include <string.h>

#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/timeline/bisect.h"

static gint64 end_of(const Marker *marker)
{
    return marker->start + marker->duration;
}

typedef enum { FLOWS_SENT, FLOWS_RECEIVED, SPANS_LEFT } Listing;

/* By reference: whether the thread has taken over work from another. */
static guint8 *find_receivers(const Timeline *timeline)
{
    guint8 *receives = g_new0(guint8, timeline->thread_count + 1);
    for (gsize i = 0; i < timeline->marker_count; i++)
        receives[timeline->markers[i].receiver] = TRUE;
    return receives;
}

/* As a reference, or 0 for a marker that is not listed. */
static guint32 find_owner(const Timeline *timeline, const Marker *marker, Listing listing,
                          const guint8 *receives)
{
    if (marker->type != (listing == SPANS_LEFT ? MARKER_SPAN : MARKER_FLOW))
        return 0;
    guint32 origin = timeline->channels[marker->channel].thread + 1;
    gboolean is_own_piece =
        listing == SPANS_LEFT && !marker->receiver && !marker->is_open && receives[origin];
    return listing == FLOWS_SENT || is_own_piece ? origin : marker->receiver;
}

static int compare_starts(const void *a, const void *b, void *data)
{
    const Marker *markers = data;
    gint64 left = markers[*(const guint32 *)a].start, right = markers[*(const guint32 *)b].start;
    return (left > right) - (left < right);
}

static int compare_ends(const void *a, const void *b, void *data)
{
    const Marker *markers = data;
    gint64 left = end_of(&markers[*(const guint32 *)a]),
           right = end_of(&markers[*(const guint32 *)b]);
    return (left > right) - (left < right);
}

static MarkerIndex list_markers(const Selection *selection, Listing listing, const guint8 *receives)
{
    const Timeline *timeline = selection->timeline;
    gsize *first = g_new0(gsize, timeline->thread_count + 2);
    for (gsize i = 0; i < timeline->marker_count; i++) {
        guint32 owner = find_owner(timeline, &timeline->markers[i], listing, receives);
        first[owner + 1] += owner != 0;
    }
    for (gsize i = 2; i < timeline->thread_count + 2; i++)
        first[i] += first[i - 1];
    guint32 *markers = g_new(guint32, first[timeline->thread_count + 1] + 1);
    for (gsize i = 0; i < timeline->marker_count; i++) {
        guint32 owner = find_owner(timeline, &timeline->markers[i], listing, receives);
        if (owner)
            markers[first[owner]++] = i;
    }
    for (gsize i = 0; i < timeline->thread_count && !selection_is_cancelled(selection); i++)
        g_qsort_with_data(markers + first[i], (int)(first[i + 1] - first[i]), sizeof *markers,
                          listing == FLOWS_SENT ? compare_starts : compare_ends,
                          (void *)timeline->markers);
    return (MarkerIndex){markers, first};
}

static guint8 *find_handing_channels(const Timeline *timeline)
{
    guint8 *hands_over = g_new0(guint8, timeline->channel_count + 1);
    for (gsize i = 0; i < timeline->channel_count; i++) {
        const Marker *first = &timeline->markers[timeline->channels[i].first_marker];
        gint64 lead = 0;
        for (const Marker *span = first; span < first + timeline->channels[i].marker_count; span++)
            if (span->type == MARKER_SPAN && !span->is_open)
                lead += span->receiver ? 1 : -1;
        hands_over[i] = lead > 0;
    }
    return hands_over;
}

static void *make_hand_overs(const void *source, gboolean *is_whole)
{
    const Selection *selection = source;
    HandOvers *hand_overs = g_atomic_rc_box_new(HandOvers);
    Waits *waits = waits_get(selection);
    g_autofree guint8 *receives = find_receivers(selection->timeline);
    *hand_overs = (HandOvers){waits,
                              &waits->timeline,
                              list_markers(selection, FLOWS_SENT, receives),
                              list_markers(selection, FLOWS_RECEIVED, receives),
                              list_markers(selection, SPANS_LEFT, receives),
                              find_handing_channels(selection->timeline)};
    *is_whole = !selection_is_cancelled(selection);
    return hand_overs;
}

HandOvers *hand_overs_get(const Selection *selection)
{
    static const MemoRecipe recipe = {MEMO_HAND_OVERS, make_hand_overs,
                                      (GDestroyNotify)hand_overs_unref};
    return memo_get(selection->memo, &recipe, g_bytes_new(NULL, 0), selection);
}

static void hand_overs_clear(void *data)
{
    HandOvers *hand_overs = data;
    const MarkerIndex indexes[] = {hand_overs->sent, hand_overs->received, hand_overs->left};
    for (gsize i = 0; i < G_N_ELEMENTS(indexes); i++) {
        g_free(indexes[i].markers);
        g_free(indexes[i].first);
    }
    g_free(hand_overs->hands_over);
    waits_unref(hand_overs->waits);
}

void hand_overs_unref(HandOvers *hand_overs)
{
    g_atomic_rc_box_release_full(hand_overs, hand_overs_clear);
}

/* A place in one thread's part of an index. */
typedef struct {
    const Marker *all;
    const guint32 *first, *at, *end;
} Cursor;

/* At the thread's first marker whose time in this index is `time` or later. */
static Cursor seek(const HandOvers *hand_overs, const MarkerIndex *index, const Thread *thread,
                   gint64 time)
{
    const Marker *all = hand_overs->timeline->markers;
    gsize number = thread - hand_overs->timeline->threads;
    gsize low = index->first[number], high = index->first[number + 1];
    gboolean is_by_start = index == &hand_overs->sent;
    BISECT(low, high, middle,
           (is_by_start ? all[index->markers[middle]].start
                        : end_of(&all[index->markers[middle]])) < time)
    return (Cursor){all, index->markers + index->first[number], index->markers + low,
                    index->markers + index->first[number + 1]};
}

static const Marker *step_on(Cursor *cursor)
{
    return cursor->at < cursor->end ? &cursor->all[*cursor->at++] : NULL;
}

static const Marker *step_back(Cursor *cursor)
{
    return cursor->at > cursor->first ? &cursor->all[*--cursor->at] : NULL;
}

const Marker *hand_overs_find_flow(const HandOvers *hand_overs, const Thread *sender,
                                   const Thread *receiver, Interval time)
{
    Cursor cursor = seek(hand_overs, &hand_overs->received, receiver, time.to + 1);
    const Marker *flow;
    for (int i = 0; i < NEARBY_MARKERS && (flow = step_back(&cursor)) && end_of(flow) > time.from;
         i++)
        if (marker_thread(hand_overs->timeline, flow) == sender)
            return flow;
    return NULL;
}

typedef struct {
    const HandOvers *hand_overs;
    const Timeline *timeline;
    const Marker *span;
    const Thread *origin;
    const Thread *goal; /* NULL for a span that was never left */
    Route *route;
    int tries; /* how many more flows may be followed */
} Search;

static void add_leg(Route *route, Leg leg)
{
    route->legs[route->count++] = leg;
}

/* When the span's thread entered the next one of its kind, or else the span's end. */
static gint64 find_next_enter(const Search *search)
{
    const Marker *span = search->span;
    const Channel *channel = &search->timeline->channels[span->channel];
    const Marker *end = &search->timeline->markers[channel->first_marker + channel->marker_count];
    for (const Marker *next = span + 1;
         next < end && next - span <= NEARBY_MARKERS && next->start < end_of(span); next++)
        if (markers_are_alike(search->timeline, span, next))
            return next->start;
    return end_of(span);
}

/* As "request 17" and "queued 17" do. */
static gboolean shares_number(const Timeline *timeline, const Marker *span, const Marker *flow)
{
    static const char digits[] = "0123456789";
    const char *own = strpbrk(timeline_text(timeline, span->text), digits),
               *other = strpbrk(timeline_text(timeline, flow->text), digits);
    gsize length = own ? strspn(own, digits) : 0;
    return own && other && length == strspn(other, digits) && memcmp(own, other, length) == 0;
}

static gboolean follow_flows(Search *search, const Thread *thread, Interval window);

/* Adds the legs from `since` on, if the flow leads to the goal. */
static gboolean try_flow(Search *search, const Marker *flow, gint64 since)
{
    Route *route = search->route;
    gint64 end = end_of(search->span);
    const Thread *sender = marker_thread(search->timeline, flow),
                 *receiver = timeline_thread(search->timeline, flow->receiver);
    if ((search->goal && (!receiver || end_of(flow) > end)) || search->tries-- <= 0 ||
        route->count == 2 * MOST_HAND_OVERS)
        return FALSE;
    gint64 taken = receiver ? MIN(end_of(flow), end) : end;
    add_leg(route, (Leg){.time = {since, flow->start}, sender});
    add_leg(route, (Leg){.time = {flow->start, taken}, receiver, sender});
    if (!receiver)
        return TRUE;
    if (receiver != search->goal) {
        Cursor later = seek(search->hand_overs, &search->hand_overs->received, receiver, taken + 1);
        const Marker *next_item = step_on(&later);
        if (follow_flows(search, receiver, (Interval){taken, next_item ? end_of(next_item) : end}))
            return TRUE;
    }
    if (search->goal && receiver != search->goal) {
        route->count -= 2;
        return FALSE;
    }
    add_leg(route, (Leg){.time = {taken, end}, receiver});
    return TRUE;
}

/*
 * The thread has this work during `window`. A later flow counts only if it has the span's number.
 */
static gboolean follow_flows(Search *search, const Thread *thread, Interval window)
{
    Cursor start = seek(search->hand_overs, &search->hand_overs->sent, thread, window.from);
    const Marker *flow;
    for (int pass = 0; pass < 2; pass++) {
        Cursor cursor = start;
        gint64 last = pass == 0 ? end_of(search->span) : MIN(window.to, end_of(search->span));
        for (int i = 0; i < NEARBY_MARKERS && (flow = step_on(&cursor)) && flow->start <= last; i++)
            if (shares_number(search->timeline, search->span, flow) == (pass == 0) &&
                try_flow(search, flow, window.from))
                return TRUE;
    }
    return FALSE;
}

/* The last time before `until` that the thread left a span which is no part of this one. */
static gint64 find_previous_piece(const Search *search, const Thread *thread, gint64 until)
{
    Cursor cursor = seek(search->hand_overs, &search->hand_overs->left, thread, until);
    const Marker *other;
    for (int i = 0; i < NEARBY_MARKERS && (other = step_back(&cursor)); i++)
        if (other->start < search->span->start ||
            markers_are_alike(search->timeline, search->span, other))
            return end_of(other);
    return 0;
}

static gboolean is_pause(const Search *search, const Thread *thread, guint64 index)
{
    WaitKind kind = waits_kind(search->hand_overs->waits, thread, index);
    State state = search->timeline->segments[index].state;
    return kind == WAIT_IDLE || kind == WAIT_INPUT || kind == WAIT_SLEEP ||
           (kind == WAIT_UNKNOWN && state_is_wait(state));
}

/* Whether `thread` had started or woken `waker` within `time`, so that it is a helper. */
static gboolean was_asked(const Timeline *timeline, const Thread *waker, const Thread *thread,
                          Interval time)
{
    if (waker->start >= time.from && timeline_thread(timeline, waker->parent) == thread)
        return TRUE;
    guint64 last = timeline_find_segment(timeline, waker, time.to);
    for (guint64 i = last; i-- > waker->first_segment && last - i <= LOOK_BACK_SEGMENTS &&
                           timeline_segment_time(timeline, waker, i).to >= time.from;)
        if (wait_waker(timeline, &timeline->segments[i]) == thread)
            return TRUE;
    return FALSE;
}

typedef struct {
    gint64 sent; /* -1 if only the sender's own doings can say */
    gint64 taken;
    const Thread *sender;
    gboolean is_inferred;
} Pickup;

/* A wait for work is ended by the span's own thread, or comes first and is not for a helper. */
static gboolean find_wake_up(const Search *search, const Thread *thread, Interval window,
                             Pickup *pickup)
{
    const Timeline *timeline = search->timeline;
    guint64 first = timeline_find_segment(timeline, thread, window.from),
            end = timeline_find_segment(timeline, thread, window.to);
    gboolean is_found = FALSE, has_paused = FALSE;
    for (guint64 i = first; i < end && i - first < LOOK_AHEAD_SEGMENTS; i++) {
        const Segment *segment = &timeline->segments[i];
        if (!is_pause(search, thread, i))
            continue;
        Interval time = timeline_segment_time(timeline, thread, i);
        const Thread *waker = wait_waker(timeline, segment);
        gboolean was_waiting = time.from <= window.from;
        gboolean is_for_work =
            waker
                ? waker == search->origin || thread != search->goal ||
                      (!has_paused && (was_waiting || !was_asked(timeline, waker, thread,
                                                                 (Interval){window.from, time.to})))
                : was_waiting || (!has_paused && !timeline->facts->sees_others &&
                                  segment->state == STATE_SYNCHRONIZATION);
        has_paused = TRUE;
        if (!is_for_work)
            continue;
        gint64 runs = timeline->segments[i + 1].state == STATE_PREEMPTION
                          ? timeline_segment_time(timeline, thread, i + 1).to
                          : time.to;
        *pickup = (Pickup){waker ? time.to : -1, MIN(runs, window.to),
                           waker ? waker : search->origin, TRUE};
        is_found = TRUE;
    }
    return is_found;
}

static Pickup find_pickup(const Search *search, const Thread *thread, gint64 until)
{
    const Timeline *timeline = search->timeline;
    Interval window = {MAX(search->span->start, find_previous_piece(search, thread, until)), until};
    Cursor cursor = seek(search->hand_overs, &search->hand_overs->received, thread,
                         thread == search->goal ? window.from : until);
    const Marker *flow = thread == search->goal ? step_on(&cursor) : step_back(&cursor);
    if (flow && end_of(flow) >= window.from && end_of(flow) <= until)
        return (Pickup){MAX(flow->start, search->span->start), end_of(flow),
                        marker_thread(timeline, flow), FALSE};

    Pickup pickup = {-1, window.from, search->origin, TRUE};
    const Thread *creator = timeline_thread(timeline, thread->parent);
    if (thread->start >= window.from && thread->start <= until && thread->segment_count > 0) {
        Interval first = timeline_segment_time(timeline, thread, thread->first_segment);
        gboolean is_queued = timeline->segments[thread->first_segment].state == STATE_PREEMPTION;
        return (Pickup){thread->start, is_queued ? MIN(first.to, until) : thread->start,
                        creator ? creator : search->origin, TRUE};
    }
    find_wake_up(search, thread, window, &pickup);
    return pickup;
}

/* The span's thread has let go of it when it pauses for the last time before its next one. */
static gint64 find_release(const Search *search, gint64 until)
{
    const Timeline *timeline = search->timeline;
    const Thread *thread = search->origin;
    gint64 next = MIN(find_next_enter(search), until), release = MIN(next, thread->end);
    guint64 first = timeline_find_segment(timeline, thread, search->span->start);
    for (guint64 i = first; i < thread->first_segment + thread->segment_count &&
                            i - first < LOOK_AHEAD_SEGMENTS && timeline->segment_starts[i] < next;
         i++)
        if (is_pause(search, thread, i))
            release = timeline->segment_starts[i];
    return MAX(release, search->span->start);
}

static void infer(const Search *search)
{
    Route backwards = {.count = 0};
    const Thread *thread = search->goal;
    gint64 until = end_of(search->span);
    while (thread != search->origin) {
        Pickup pickup = find_pickup(search, thread, until);
        if (pickup.sender == thread || backwards.count == 2 * (MOST_HAND_OVERS - 1))
            pickup.sender = search->origin;
        if (pickup.sent < 0)
            pickup.sent = find_release(search, pickup.taken);
        else if (pickup.is_inferred && pickup.sender == search->origin)
            pickup.sent = MIN(pickup.sent, find_next_enter(search));
        add_leg(&backwards, (Leg){.time = {pickup.taken, until}, thread});
        add_leg(&backwards,
                (Leg){{pickup.sent, pickup.taken}, thread, pickup.sender, pickup.is_inferred});
        thread = pickup.sender;
        until = pickup.sent;
    }
    add_leg(search->route, (Leg){.time = {search->span->start, until}, thread});
    while (backwards.count > 0)
        add_leg(search->route, backwards.legs[--backwards.count]);
}

void route_find(Route *route, const HandOvers *hand_overs, const Marker *span)
{
    const Timeline *timeline = hand_overs->timeline;
    Search search = {hand_overs,
                     timeline,
                     span,
                     marker_thread(timeline, span),
                     timeline_thread(timeline, span->receiver),
                     route,
                     NEARBY_MARKERS};
    Interval time = marker_time(span);
    route->count = 0;
    gboolean is_handed_over =
        span->type == MARKER_SPAN && !span->is_cut &&
        (search.goal || (span->is_open && hand_overs->hands_over[span->channel]));
    if (span->type == MARKER_FLOW) {
        add_leg(route, (Leg){.time = time, search.goal, search.origin});
    } else if (!is_handed_over) {
        add_leg(route, (Leg){.time = time, span->is_cut && search.goal ? NULL : search.origin});
    } else if (follow_flows(&search, search.origin,
                            (Interval){span->start, find_next_enter(&search)})) {
        return;
    } else if (search.goal) {
        infer(&search);
    } else {
        gint64 release = find_release(&search, time.to);
        add_leg(route, (Leg){.time = {time.from, release}, search.origin});
        add_leg(route, (Leg){.time = {release, time.to}, NULL});
    }
}
