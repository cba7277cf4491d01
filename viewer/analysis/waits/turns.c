#include "turns.h"

#include "lock-table.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

/* A thread's waits at a spot. */
typedef struct {
    const Thread *thread;
    gint64 work; /* after those that were weighed */
} Visitor;

typedef struct {
    gint64 waits, hand_overs;
    gint64 waited, away;   /* in the weighed waits, and from their ends to the next */
    gint64 weighed;        /* of the latest visitor's waits */
    gint64 work, parallel; /* of the woken threads, and the part of it that their wakers matched */
    Interval time;
    GArray *visitors;
} Spot;

struct Turns {
    const Timeline *timeline;
    guint32 (*spot_of)(const Segment *, const void *);
    const void *data;
    GHashTable *spots;
};

static void spot_free(void *spot)
{
    g_array_unref(((Spot *)spot)->visitors);
    g_free(spot);
}

Turns *turns_new(const Timeline *timeline, guint32 (*spot_of)(const Segment *, const void *data),
                 const void *data)
{
    Turns *turns = g_new(Turns, 1);
    *turns = (Turns){timeline, spot_of, data, g_hash_table_new_full(NULL, NULL, NULL, spot_free)};
    return turns;
}

void turns_free(Turns *turns)
{
    g_hash_table_unref(turns->spots);
    g_free(turns);
}

/* What a thread does up to its next wait at a spot. */
typedef struct {
    gint64 work, length;
    gboolean returns;
} Absence;

static Absence follow_absence(const Turns *turns, const Thread *thread, gint64 time, guint32 spot)
{
    const Timeline *timeline = turns->timeline;
    Absence absence = {0};
    guint64 first = timeline_find_segment(timeline, thread, time);
    guint64 end = MIN(thread->first_segment + thread->segment_count, first + LOOK_AHEAD_SEGMENTS);
    for (guint64 i = first; !absence.returns && i < end; i++) {
        Interval span = timeline_segment_time(timeline, thread, i);
        if (timeline->segments[i].state == STATE_EXECUTION)
            absence.work += span.to - MAX(span.from, time);
        absence.returns = turns->spot_of(&timeline->segments[i], turns->data) == spot;
        absence.length = MAX((absence.returns ? span.from : span.to) - time, 0);
    }
    return absence;
}

gboolean wait_ends_like_a_barrier(const Timeline *timeline, const Segment *segment)
{
    guint32 stack = segment->other_stack;
    return frames_have(timeline, stack, BARRIER_FRAMES, TRAIT_BARRIER) ||
           (frames_have(timeline, stack, BARRIER_FRAMES, TRAIT_BROADCAST) &&
            frames_place(timeline, stack)->function ==
                frames_place(timeline, segment->stack)->function);
}

static Visitor *note_visit(Turns *turns, guint32 number, const Thread *thread, Interval time,
                           Spot **found)
{
    Spot *spot = g_hash_table_lookup(turns->spots, GUINT_TO_POINTER(number));
    if (!spot) {
        spot = g_new(Spot, 1);
        *spot = (Spot){.time = time, .visitors = g_array_new(FALSE, FALSE, sizeof(Visitor))};
        g_hash_table_insert(turns->spots, GUINT_TO_POINTER(number), spot);
    }
    spot->waits++;
    spot->time = (Interval){MIN(spot->time.from, time.from), MAX(spot->time.to, time.to)};
    GArray *visitors = spot->visitors;
    if (visitors->len == 0 ||
        g_array_index(visitors, Visitor, visitors->len - 1).thread != thread) {
        g_array_append_vals(visitors, &(Visitor){thread, 0}, 1);
        spot->weighed = 0;
    }
    *found = spot;
    return &g_array_index(visitors, Visitor, visitors->len - 1);
}

/*
 * After a barrier or a queue's signal, waker and woken both work. At a lock, the waker soon waits.
 * So does the last at a barrier whose next share is small, and a little work is enough to show it.
 */
void turns_add(Turns *turns, const Thread *thread, guint64 index)
{
    const Timeline *timeline = turns->timeline;
    const Segment *segment = &timeline->segments[index];
    const Thread *waker = wait_waker(timeline, segment);
    Interval time = timeline_segment_time(timeline, thread, index);
    guint32 number = turns->spot_of(segment, turns->data);
    Spot *spot;
    Visitor *visitor = note_visit(turns, number, thread, time, &spot);
    if (spot->weighed++ >= WEIGHED_HAND_OVERS)
        return;
    Absence own = follow_absence(turns, thread, time.to, number);
    spot->waited += time.to - time.from;
    spot->away += own.length;
    if (!waker)
        return;
    Absence wakers = follow_absence(turns, waker, time.to, number);
    if (wait_ends_like_a_barrier(timeline, segment))
        wakers.work *= BARRIER_WEIGHT;
    spot->hand_overs++;
    spot->work += own.work;
    spot->parallel += wakers.returns ? MIN(wakers.work, own.work) : own.work;
    visitor->work += own.work;
}

/* Without wakers: the threads that wait there keep just one core busy between them. */
static gboolean share_one_core(const Timeline *timeline, const Spot *spot)
{
    gint64 all = 0, most = 0, length = spot->time.to - spot->time.from;
    for (guint i = 0; i < spot->visitors->len; i++) {
        gint64 work =
            totals_between(timeline, g_array_index(spot->visitors, Visitor, i).thread, spot->time)
                .ns[STATE_EXECUTION];
        all += work;
        most = MAX(most, work);
    }
    return spot->waits >= SEEN_TURNS && !reaches_percent(most, all, ONE_WAITER_PERCENT) &&
           reaches_percent(all, length, EXCLUSIVE_PERCENT) &&
           !reaches_percent(all, length, ONE_CORE_PERCENT);
}

gboolean turns_are_taken(const Turns *turns, guint32 number)
{
    const Spot *spot = g_hash_table_lookup(turns->spots, GUINT_TO_POINTER(number));
    if (!spot || timeline_estimates(turns->timeline))
        return spot && share_one_core(turns->timeline, spot);
    gint64 most = 0;
    for (guint i = 0; i < spot->visitors->len; i++)
        most = MAX(most, g_array_index(spot->visitors, Visitor, i).work);
    return spot->hand_overs >= LOCK_HAND_OVERS &&
           reaches_percent(spot->away * spot->visitors->len, spot->waited, HELD_PERCENT) &&
           !reaches_percent(spot->parallel, spot->work, TURN_TAKING_PERCENT) &&
           !reaches_percent(most, spot->work, ONE_WAITER_PERCENT);
}
