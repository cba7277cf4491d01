#include "waits.h"

#include "frames.h"
#include "thresholds.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/format/stops.h"
#include "viewer/format/units.h"

static guint64 end_of(const Thread *thread)
{
    return thread->first_segment + thread->segment_count;
}

/* The thread's time on a core from `time` to its next wait at the object, and whether that came. */
static gint64 work_until_wait(const Timeline *timeline, const Thread *thread, gint64 time,
                              guint32 object, gboolean *waits_again)
{
    gint64 work = 0;
    guint64 first = timeline_find_segment(timeline, thread, time);
    *waits_again = FALSE;
    for (guint64 i = first; !*waits_again && i < MIN(end_of(thread), first + LOOK_AHEAD_SEGMENTS);
         i++) {
        Interval span = timeline_segment_time(timeline, thread, i);
        if (timeline->segments[i].state == STATE_EXECUTION)
            work += span.to - MAX(span.from, time);
        *waits_again = timeline->sites[timeline->segments[i].site].object == object;
    }
    return work;
}

typedef struct {
    Tally *work, *parallel; /* by object */
    Tally *shares;          /* by object and thread */
} HandOvers;

/* A barrier waits and broadcasts in one function. A lock is taken in one and released in another.
 */
static gboolean ends_like_a_barrier(const Timeline *timeline, const Segment *segment)
{
    guint32 stack = segment->other_stack;
    return frames_have(timeline, stack, BARRIER_FRAMES, TRAIT_BARRIER) ||
           (frames_have(timeline, stack, BARRIER_FRAMES, TRAIT_BROADCAST) &&
            frames_place(timeline, stack)->function ==
                frames_place(timeline, segment->stack)->function);
}

/*
 * After a barrier or a queue's signal, waker and woken both work. At a lock, the waker soon waits.
 * So does the last at a barrier whose next share is small, and a little work is enough to show it.
 */
static void weigh_hand_over(HandOvers *sums, const Timeline *timeline, const SegmentWalk *walk,
                            guint32 object)
{
    const Thread *waker = wait_waker(timeline, walk->segment);
    if (!waker || tally_get(sums->work, (TallyKey){{object}})->count >= WEIGHED_HAND_OVERS)
        return;
    gboolean waits_again;
    gint64 time = timeline_segment_time(timeline, walk->thread, walk->index).to;
    gint64 work = work_until_wait(timeline, walk->thread, time, object, &waits_again);
    gint64 wakers = work_until_wait(timeline, waker, time, object, &waits_again);
    if (ends_like_a_barrier(timeline, walk->segment))
        wakers *= BARRIER_WEIGHT;
    tally_add(sums->work, (TallyKey){{object}}, work);
    tally_add(sums->parallel, (TallyKey){{object}}, waits_again ? MIN(wakers, work) : work);
    tally_add(sums->shares, (TallyKey){{object, timeline_reference(timeline, walk->thread)}}, work);
}

static void add_turn_taking(Waits *waits, HandOvers *sums)
{
    g_autoptr(Tally) busiest = tally_new();
    for (guint i = 0; i < sums->shares->entries->len; i++)
        tally_add(busiest, (TallyKey){{tally_entry(sums->shares, i)->key.parts[0]}},
                  tally_entry(sums->shares, i)->total);
    for (guint i = 0; i < sums->work->entries->len; i++) {
        const TallyEntry *work = tally_entry(sums->work, i);
        if (work->count >= LOCK_HAND_OVERS &&
            tally_get(sums->parallel, work->key)->total * 100 < work->total * TURN_TAKING_PERCENT &&
            !reaches_percent(tally_get(busiest, work->key)->most, work->total, ONE_WAITER_PERCENT))
            g_hash_table_add(waits->locks, GUINT_TO_POINTER(work->key.parts[0]));
    }
}

static gboolean is_lock_by_name(const Timeline *timeline, const WaitSite *site)
{
    LockKind kind = timeline->objects[site->object].kind;
    if (kind == LOCK_FUTEX)
        return frames_have(timeline, site->stack, LOCK_FRAMES, TRAIT_MUTEX) &&
               !frames_have(timeline, site->stack, LOCK_FRAMES, TRAIT_CONDITION);
    return kind == LOCK_MUTEX || kind == LOCK_RWLOCK || kind == LOCK_LIBC || kind == LOCK_FILE ||
           kind == LOCK_ONCE;
}

static void find_locks(Waits *waits, Tally *users)
{
    const Timeline *timeline = waits->selection->timeline;
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    g_autoptr(Tally) work = tally_new(), parallel = tally_new(), shares = tally_new();
    HandOvers sums = {work, parallel, shares};
    for (SegmentWalk walk = {.selection = waits->selection}; segment_walk_next(&walk);) {
        const WaitSite *site = &timeline->sites[walk.segment->site];
        const WaitObject *object = &timeline->objects[site->object];
        if (!object->kind || site->is_tracers || object->kind == LOCK_BARRIER)
            continue;
        if (g_hash_table_add(sites, (void *)site) && is_lock_by_name(timeline, site))
            g_hash_table_add(waits->locks, GUINT_TO_POINTER(site->object));
        if (!g_hash_table_contains(waits->locks, GUINT_TO_POINTER(site->object)))
            weigh_hand_over(&sums, timeline, &walk, site->object);
        tally_add(users, (TallyKey){{site->stack, site->object}}, 1);
        tally_add(users, (TallyKey){{walk.segment->other_stack, site->object}}, 1);
    }
    add_turn_taking(waits, &sums);
}

void waits_init(Waits *waits, const Selection *selection)
{
    *waits = (Waits){selection, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    g_autoptr(Tally) users = tally_new();
    find_locks(waits, users);
    tally_sort(users);
    for (guint i = users->entries->len; i-- > 0;) {
        const TallyEntry *entry = tally_entry(users, i);
        void *lock = GUINT_TO_POINTER(entry->key.parts[1]);
        Text function = frames_place(selection->timeline, entry->key.parts[0])->function;
        if (function && entry->count >= LOCK_CODE_WAITS &&
            g_hash_table_contains(waits->locks, lock))
            g_hash_table_insert(waits->lock_users, GUINT_TO_POINTER(function), lock);
    }
}

void waits_clear(Waits *waits)
{
    g_hash_table_unref(waits->locks);
    g_hash_table_unref(waits->lock_users);
}

static WaitKind kind_of_io(const Timeline *timeline, const Segment *segment)
{
    ApiKind api = timeline->sites[segment->site].api_kind;
    guint32 traits = wait_object(timeline, segment)->traits;
    if (wait_waker(timeline, segment))
        return WAIT_IDLE;
    if (api == API_ACCEPT || api == API_EPOLL || api == API_PEER || (traits & TRAIT_ENDPOINT))
        return WAIT_INPUT;
    /* With no waker to go by, it is a file that makes the difference. */
    if (!timeline->facts->sees_others && (traits & TRAIT_PATH) && !(traits & TRAIT_DEVICE))
        return WAIT_DISK;
    const Thread *waker = timeline_thread(timeline, segment->other);
    return segment->cause == CAUSE_DEVICE || (waker && waker->role == ROLE_SYSTEM) ||
                   api == API_SYNC
               ? WAIT_DISK
               : WAIT_INPUT;
}

static WaitKind plain_kind(const Waits *waits, const Segment *segment)
{
    const Timeline *timeline = waits->selection->timeline;
    const WaitSite *site = &timeline->sites[segment->site];
    if (site->is_tracers)
        return WAIT_TRACER;
    switch (segment->state) {
    case STATE_SYNCHRONIZATION:
        /* A futex of which no more is known may be a lock as well as a queue. */
        if (!site->object && !site->stack && site->api_kind == API_FUTEX)
            return WAIT_UNKNOWN;
        return site->object && g_hash_table_contains(waits->locks, GUINT_TO_POINTER(site->object))
                   ? WAIT_LOCK
                   : WAIT_IDLE;
    case STATE_IO:
        return kind_of_io(timeline, segment);
    case STATE_SLEEP:
        if (call_is_stop(timeline_text(timeline, site->api)))
            return WAIT_STOPPED;
        return segment->cause == CAUSE_YIELDED ? WAIT_NONE : WAIT_SLEEP;
    case STATE_MEMORY:
        return WAIT_PAGING;
    case STATE_UI:
        return WAIT_UI;
    case STATE_BLOCKED:
    case STATE_UNKNOWN:
        return WAIT_UNKNOWN;
    default:
        return WAIT_NONE;
    }
}

/*
 * The kind of a wait for a lock, by what its holder did at `time`. The holder may be stopped. And
 * in some pools, one idle thread waits for work with a mutex held, and the others for that mutex.
 */
static WaitKind kind_by_holder(const Waits *waits, const Segment *segment, gint64 time)
{
    const Timeline *timeline = waits->selection->timeline;
    const Thread *holder;
    for (int i = 0; i < FOLLOWED_HOLDERS && (holder = wait_waker(timeline, segment)); i++) {
        guint64 index = timeline_find_segment(timeline, holder, time);
        if (index == end_of(holder))
            return WAIT_LOCK;
        segment = &timeline->segments[index];
        WaitKind kind = plain_kind(waits, segment);
        if (kind == WAIT_IDLE || kind == WAIT_STOPPED)
            return kind;
        if (kind == WAIT_INPUT && timeline->sites[segment->site].api_kind == API_ACCEPT)
            return WAIT_IDLE;
        if (kind != WAIT_LOCK)
            break;
    }
    return WAIT_LOCK;
}

WaitKind waits_kind(const Waits *waits, const Thread *thread, guint64 index)
{
    const Timeline *timeline = waits->selection->timeline;
    const Segment *segment = &timeline->segments[index];
    WaitKind kind = plain_kind(waits, segment);
    Interval time = timeline_segment_time(timeline, thread, index);
    gboolean is_long = kind == WAIT_LOCK && time.to - time.from > LONG_WAIT_NS;
    return is_long ? kind_by_holder(waits, segment, (time.from + time.to) / 2) : kind;
}

gboolean waits_ends_by_prompt(const Waits *waits, const Thread *thread, guint64 index)
{
    const Timeline *timeline = waits->selection->timeline;
    const Thread *waker = wait_waker(timeline, &timeline->segments[index]);
    if (!waker)
        return FALSE;
    Interval time = timeline_segment_time(timeline, thread, index);
    guint64 last = timeline_find_segment(timeline, waker, time.to);
    for (guint64 i = last; i-- > waker->first_segment && last - i <= LOOK_BACK_SEGMENTS;) {
        if (timeline_segment_time(timeline, waker, i).to < time.from)
            break;
        WaitKind kind = plain_kind(waits, &timeline->segments[i]);
        if (kind == WAIT_IDLE || kind == WAIT_INPUT || kind == WAIT_SLEEP || kind == WAIT_UI)
            return kind != WAIT_IDLE;
    }
    return FALSE;
}
