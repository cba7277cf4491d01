#include "waits.h"

#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/format/stops.h"
#include "viewer/timeline/bisect.h"

static void sort_samples(Waits *waits)
{
    const Timeline *timeline = &waits->timeline;
    waits->samples = g_new(guint32, timeline->sample_count + 1);
    gsize *first = waits->first_samples = g_new0(gsize, timeline->thread_count + 2);
    for (gsize i = 0; i < timeline->sample_count; i++)
        first[timeline->samples[i].thread + 2]++;
    for (gsize i = 2; i < timeline->thread_count + 2; i++)
        first[i] += first[i - 1];
    for (gsize i = 0; i < timeline->sample_count; i++)
        waits->samples[first[timeline->samples[i].thread + 1]++] = i;
}

static void *make_waits(const void *source, gboolean *is_whole)
{
    const Selection *selection = source;
    Waits *waits = g_atomic_rc_box_new(Waits);
    *waits = (Waits){*selection->timeline, .sample_period = selection_sample_period(selection)};
    lock_table_init(&waits->locks, &waits->timeline, selection->cancellation);
    sort_samples(waits);
    *is_whole = !selection_is_cancelled(selection);
    return waits;
}

Waits *waits_get(const Selection *selection)
{
    static const MemoRecipe recipe = {MEMO_WAITS, make_waits, (GDestroyNotify)waits_unref};
    return memo_get(selection->memo, &recipe, g_bytes_new(NULL, 0), selection);
}

static void waits_clear(void *data)
{
    Waits *waits = data;
    lock_table_clear(&waits->locks);
    g_free(waits->samples);
    g_free(waits->first_samples);
}

void waits_unref(Waits *waits)
{
    g_atomic_rc_box_release_full(waits, waits_clear);
}

gsize waits_find_samples(const Waits *waits, const Thread *thread, Interval time, gsize *end)
{
    static _Thread_local gsize hints[BISECT_HINTS];
    const Sample *samples = waits->timeline.samples;
    gsize number = thread - waits->timeline.threads;
    gsize low = waits->first_samples[number], last = waits->first_samples[number + 1], high = last;
    BISECT_NEAR(low, high, middle, samples[waits->samples[middle]].time < time.from,
                hints[number % BISECT_HINTS]);
    for (*end = low; *end < last && samples[waits->samples[*end]].time < time.to;)
        ++*end;
    return low;
}

static WaitKind kind_of_io(const Timeline *timeline, const Segment *segment)
{
    ApiKind api = timeline->sites[segment->site].api_kind;
    const WaitObject *object = wait_object(timeline, segment);
    gboolean sees_wakers = timeline->facts->sees_others;
    /* With no waker to go by, it is the descriptor that makes the difference. */
    if (wait_waker(timeline, segment) || object->ends[0] ||
        (!sees_wakers && (object->traits & TRAIT_PIPE)))
        return WAIT_IDLE;
    if (api == API_ACCEPT || api == API_EPOLL || api == API_PEER ||
        (object->traits & TRAIT_ENDPOINT))
        return WAIT_INPUT;
    if (!sees_wakers && (object->traits & TRAIT_PATH) && !(object->traits & TRAIT_DEVICE))
        return WAIT_DISK;
    const Thread *waker = timeline_thread(timeline, segment->other);
    return segment->cause == CAUSE_DEVICE || (waker && waker->role == ROLE_SYSTEM) ||
                   api == API_SYNC
               ? WAIT_DISK
               : WAIT_INPUT;
}

static WaitKind kind_of_synchronization(const Waits *waits, const Segment *segment)
{
    const WaitSite *site = &waits->timeline.sites[segment->site];
    guint32 acts = lock_table_signs(&waits->locks, segment)->acts;
    /* A futex of which no more is known may be a lock as well as a queue. */
    if (!site->object && !site->stack && site->api_kind == API_FUTEX)
        return WAIT_UNKNOWN;
    return acts & ACT_SLEEPS ? WAIT_SLEEP : WAIT_IDLE;
}

static WaitKind kind_by_state(const Waits *waits, const Segment *segment)
{
    const Timeline *timeline = &waits->timeline;
    switch (segment->state) {
    case STATE_SYNCHRONIZATION:
        return kind_of_synchronization(waits, segment);
    case STATE_IO:
        return kind_of_io(timeline, segment);
    case STATE_SLEEP:
        if (call_is_stop(timeline_text(timeline, timeline->sites[segment->site].api)))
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

static WaitKind plain_kind(const Waits *waits, const Segment *segment)
{
    const WaitSite *site = &waits->timeline.sites[segment->site];
    if (site->is_tracers)
        return WAIT_TRACER;
    guint32 acts = lock_table_signs(&waits->locks, segment)->acts;
    WaitKind kind = kind_by_state(waits, segment);
    if (kind == WAIT_NONE || kind == WAIT_STOPPED)
        return kind;
    if (kind == WAIT_IDLE && (acts & ACT_AWAITS_COLLECTOR))
        return WAIT_COLLECTOR;
    if (lock_table_find(&waits->locks, segment))
        return WAIT_LOCK;
    /* An event loop that a task has started is no call that it should have awaited. */
    gboolean blocks =
        kind == WAIT_SLEEP || site->api_kind == API_CHILD_WAIT ||
        (wait_is_for_message(&waits->timeline, segment) && site->api_kind != API_EPOLL);
    return blocks && (acts & ACT_RUNS_TASK) ? WAIT_BLOCKING : kind;
}

/* The segment that the holder of this wait's lock was in at `time`, or NULL. */
static const Segment *find_holders_segment(const Waits *waits, const Segment *segment, gint64 time)
{
    const Timeline *timeline = &waits->timeline;
    const Lock *lock = lock_table_get(&waits->locks, lock_table_find(&waits->locks, segment));
    guint next = lock_find_release(lock, time);
    if (next == lock->releases->len)
        return NULL;
    const Thread *holder =
        timeline_thread(timeline, g_array_index(lock->releases, Release, next).thread);
    guint64 index = timeline_find_segment(timeline, holder, time);
    return index < holder->first_segment + holder->segment_count ? &timeline->segments[index]
                                                                 : NULL;
}

/*
 * The kind of a wait for a lock, by what its holder did at `time`. The holder may be stopped. And
 * in some pools, one idle thread waits for work with a mutex held, and the others for that mutex.
 */
static WaitKind kind_by_holder(const Waits *waits, const Segment *segment, gint64 time)
{
    const Timeline *timeline = &waits->timeline;
    for (int i = 0; i < FOLLOWED_HOLDERS && (segment = find_holders_segment(waits, segment, time));
         i++) {
        WaitKind kind = plain_kind(waits, segment);
        /* A holder that waits for an answer keeps the lock for a reason. */
        if (kind == WAIT_IDLE && wait_is_for_message(timeline, segment))
            kind = WAIT_INPUT;
        if (kind == WAIT_IDLE || kind == WAIT_STOPPED || kind == WAIT_COLLECTOR)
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
    const Timeline *timeline = &waits->timeline;
    const Segment *segment = &timeline->segments[index];
    if (!segment->site)
        return kind_by_state(waits, segment);
    WaitKind kind = plain_kind(waits, segment);
    Interval time = timeline_segment_time(timeline, thread, index);
    if (thread->is_housekeeper && (kind == WAIT_LOCK || kind == WAIT_COLLECTOR))
        return WAIT_IDLE;
    gboolean is_long = kind == WAIT_LOCK && time.to - time.from > LONG_WAIT_NS;
    return is_long ? kind_by_holder(waits, segment, (time.from + time.to) / 2) : kind;
}

gboolean waits_ends_by_prompt(const Waits *waits, const Thread *thread, guint64 index)
{
    const Timeline *timeline = &waits->timeline;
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

gboolean waits_is_at_barrier(const Waits *waits, const Segment *segment)
{
    return wait_object(&waits->timeline, segment)->kind == LOCK_BARRIER ||
           (lock_table_signs(&waits->locks, segment)->traits & (TRAIT_BARRIER | TRAIT_OPENMP));
}

gboolean waits_is_in_scheduler(const Waits *waits, const Segment *segment)
{
    const Signs *signs = lock_table_signs(&waits->locks, segment);
    return (signs->traits & TRAIT_PARALLEL_RUNTIME) || (signs->acts & ACT_POLLS);
}
