/*
 * A walk goes back in time from one thread, and each step puts one
 * segment on the path. At the end of a wait it changes to the waker, and at a thread's start to its
 * creator. It stays there: what the waiter did before its wait, timeouts included, had time to
 * spare.
 *
 * A step either goes back in time or changes thread. Within one instant the walk never follows a
 * wake-up to a thread that it has left, and a creator is always an earlier thread, so it ends on
 * any trace. A step costs a binary search.
 */
#include "path-walk.h"

#include "viewer/analysis/latency/hand-overs.h"

typedef struct {
    const Selection *selection;
    const Timeline *timeline;
    const Thread *thread; /* NULL when nothing earlier is known */
    gint64 time;          /* the path is complete from here on */
    gint64 *left_at;      /* by thread: when the walk last left it */
    GPtrArray *waiters;   /* those that it left for their wakers */
    GArray *steps;        /* the latest first */
} Walk;

/* `time` lies after the thread's start, and not after its end. */
static guint64 segment_before(const Timeline *timeline, const Thread *thread, gint64 time)
{
    return timeline_find_segment(timeline, thread, time - 1);
}

/* The last time within `range` at which the thread may have been on a core, or -1. */
static gint64 last_on_core(const Timeline *timeline, const Thread *thread, Interval range)
{
    guint64 end = MIN(timeline_find_segment(timeline, thread, range.to) + 1,
                      thread->first_segment + thread->segment_count);
    for (guint64 i = end; i-- > thread->first_segment;) {
        Interval time = timeline_segment_time(timeline, thread, i);
        State state = timeline->segments[i].state;
        if (time.to < range.from)
            break;
        if (time.from <= range.to && (state == STATE_EXECUTION || state == STATE_UNKNOWN))
            return MIN(time.to, range.to);
    }
    return -1;
}

/* The program's threads are followed even if hidden, and so are those of a selected process. */
static gboolean is_followed(const Walk *walk, const Thread *thread)
{
    return thread && thread->role != ROLE_TRACER &&
           (thread->role == ROLE_TARGET ||
            walk->selection->is_shown[thread - walk->timeline->threads]);
}

static const Thread *find_creator(const Timeline *timeline, const Thread *thread)
{
    return thread->parent < timeline_reference(timeline, thread)
               ? timeline_thread(timeline, thread->parent)
               : NULL;
}

/* NULL if the wait stays on the path. */
static const Thread *find_waker(const Walk *walk, const Segment *segment)
{
    if (!state_is_wait(segment->state) || segment->cause != CAUSE_THREAD)
        return NULL;
    const Thread *waker = timeline_thread(walk->timeline, segment->other);

    /* The last thread of a process to end wakes the parent, and that may be one of LTTng's. */
    if (waker && waker->role == ROLE_TRACER && waker->process != walk->thread->process) {
        const Thread *host = find_creator(walk->timeline, waker);
        waker = host && host->process == waker->process ? host : NULL;
    }
    return waker != walk->thread && is_followed(walk, waker) ? waker : NULL;
}

static void go_back(Walk *walk, const Segment *segment, gint64 to)
{
    Interval range = walk->selection->range;
    Step step = {.thread = walk->thread, segment, {MAX(to, range.from), MIN(walk->time, range.to)}};
    if (step.time.from < step.time.to)
        g_array_append_val(walk->steps, step);
    walk->time = to;
}

static void change_thread(Walk *walk, const Thread *thread)
{
    walk->left_at[walk->thread - walk->timeline->threads] = walk->time;
    walk->thread = thread;
}

/* If a waker's creator is not known, the path returns to the waiter at the waker's start. */
static void pass_start(Walk *walk)
{
    const Thread *next = find_creator(walk->timeline, walk->thread);
    if (!is_followed(walk, next) || next->end < walk->time)
        next = walk->waiters->len ? g_ptr_array_steal_index(walk->waiters, walk->waiters->len - 1)
                                  : NULL;
    change_thread(walk, next);
}

static void pass_segment(Walk *walk)
{
    const Timeline *timeline = walk->timeline;
    guint64 index = segment_before(timeline, walk->thread, walk->time);
    const Segment *segment = &timeline->segments[index];
    Interval time = timeline_segment_time(timeline, walk->thread, index);
    const Thread *waker = time.to == walk->time ? find_waker(walk, segment) : NULL;

    /* A wake-up for another core can arrive after its waker has blocked or ended. */
    gint64 sent = waker ? last_on_core(timeline, waker, time) : -1;
    if (!waker || sent < 0 || walk->left_at[waker - timeline->threads] == sent) {
        go_back(walk, segment, time.from);
        return;
    }
    go_back(walk, segment, sent);
    g_ptr_array_add(walk->waiters, (void *)walk->thread);
    change_thread(walk, waker);
}

/* Of those that end together, as when the recording stops, it is the one that ran last. */
static const Thread *find_last_thread(const Selection *selection)
{
    const Thread *last = NULL;
    gint64 last_ran = -1;
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (!selection_clip(selection, &(Interval){thread->start, thread->end}) ||
            (last && thread->end < last->end))
            continue;
        gint64 ran = last_on_core(selection->timeline, thread, selection->range);
        if (!last || thread->end > last->end || ran > last_ran) {
            last = thread;
            last_ran = ran;
        }
    }
    return last;
}

/* If the range ends within a wait, the wait's real end is needed to find its waker. */
static gint64 find_departure(const Walk *walk)
{
    const Timeline *timeline = walk->timeline;
    gint64 end = MIN(walk->selection->range.to, walk->thread->end);
    if (end <= walk->thread->start)
        return walk->thread->start;
    guint64 index = segment_before(timeline, walk->thread, end);
    return timeline_segment_time(timeline, walk->thread, index).to;
}

static void add_path(GArray *steps, const Selection *selection, const Thread *last)
{
    const Timeline *timeline = selection->timeline;
    if (!last)
        return;
    g_autofree gint64 *left_at = g_new(gint64, timeline->thread_count);
    for (gsize i = 0; i < timeline->thread_count; i++)
        left_at[i] = -1;
    g_autoptr(GPtrArray) waiters = g_ptr_array_new();
    Walk walk = {selection, timeline, last, 0, left_at, waiters, steps};
    for (walk.time = find_departure(&walk);
         walk.thread && walk.time > selection->range.from && !selection_is_cancelled(selection);)
        (walk.time > walk.thread->start ? pass_segment : pass_start)(&walk);
}

static void add_route(GArray *steps, const Selection *selection, const Marker *span)
{
    g_autoptr(HandOvers) hand_overs = hand_overs_get(selection);
    Route route;
    route_find(&route, hand_overs, span);
    for (int i = route.count - 1; i >= 0; i--) {
        const Leg *leg = &route.legs[i];
        Selection part = *selection;
        part.range = leg->time;
        if (!selection_clip(selection, &part.range) || part.range.from == part.range.to)
            continue;
        Step queued = {leg->thread ? leg->thread : leg->sender, NULL, part.range, leg->is_inferred};
        if (leg->sender)
            g_array_append_val(steps, queued);
        else
            add_path(steps, &part, leg->thread);
    }
}

static GArray *walk_wider_range(const Selection *selection)
{
    Selection whole = *selection;
    whole.range = selection->options.path_range;
    whole.options.path_range = (Interval){0};
    GArray *steps = path_walk(&whole);
    guint kept = 0;
    for (guint i = 0; i < steps->len; i++) {
        Step step = g_array_index(steps, Step, i);
        if (selection_clip(selection, &step.time))
            g_array_index(steps, Step, kept++) = step;
    }
    return g_array_set_size(steps, kept);
}

GArray *path_walk(const Selection *selection)
{
    if (selection->options.path_range.to > selection->options.path_range.from)
        return walk_wider_range(selection);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    const Thread *chosen = timeline_thread(selection->timeline, selection->options.thread);
    if (!chosen && selection->options.span)
        add_route(steps, selection, selection->options.span);
    else
        add_path(steps, selection, chosen ? chosen : find_last_thread(selection));
    return steps;
}
