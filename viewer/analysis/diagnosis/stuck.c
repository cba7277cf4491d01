#include "stuck.h"

#include <string.h>

#include "thresholds.h"
#include "viewer/analysis/tables/tally.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

static gboolean lives_at_end(const Timeline *timeline, const Thread *thread)
{
    return thread->role == ROLE_TARGET && thread->segment_count > 0 &&
           thread->end == timeline->facts->duration;
}

static gint64 last_change(const Timeline *timeline, const Thread *thread)
{
    return timeline->segment_starts[thread_last_segment(thread)];
}

static gboolean waits_for_ever(const Timeline *timeline, const Thread *thread)
{
    const Segment *segment = &timeline->segments[thread_last_segment(thread)];
    const WaitSite *site = &timeline->sites[segment->site];
    return segment->site && !site->has_timeout && !site->is_tracers &&
           (segment->state == STATE_SYNCHRONIZATION || segment->state == STATE_IO ||
            site->api_kind == API_PAUSE);
}

static const Segment *last_of(const Timeline *timeline, const Thread *thread)
{
    return &timeline->segments[thread_last_segment(thread)];
}

/* A server that waits for a client is idle. A poll beside other waits needs a socket to be that. */
static gboolean serves(const Timeline *timeline, const Thread *thread)
{
    const Segment *segment = last_of(timeline, thread);
    ApiKind api = timeline->sites[segment->site].api_kind;
    return wait_is_for_message(timeline, segment) &&
           (api == API_ACCEPT || !thread->has_no_sockets ||
            (thread->pid == thread->tid && (api == API_EPOLL || api == API_PEER)));
}

static void find_awaited(Stuck *stuck, const Timeline *timeline)
{
    g_autoptr(GHashTable) living = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < timeline->thread_count; i++)
        if (lives_at_end(timeline, &timeline->threads[i]))
            g_hash_table_insert(living, GINT_TO_POINTER(timeline->threads[i].tid),
                                GUINT_TO_POINTER(i + 1));
    for (guint32 i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        if (!lives_at_end(timeline, thread) || !waits_for_ever(timeline, thread) ||
            thread->end - last_change(timeline, thread) < DEADLOCK_NS)
            continue;
        const Segment *segment = &timeline->segments[thread_last_segment(thread)];
        stuck->awaited[i] =
            segment->cause == CAUSE_HELD
                ? segment->other
                : GPOINTER_TO_UINT(g_hash_table_lookup(
                      living, GINT_TO_POINTER(wait_object(timeline, segment)->joined_tid)));
    }
}

static void mark_cycle(Stuck *stuck, const Timeline *timeline, guint32 first)
{
    gint64 closed = 0;
    for (guint32 at = first; !stuck->cycle[at - 1]; at = stuck->awaited[at - 1]) {
        stuck->cycle[at - 1] = first;
        closed = MAX(closed, last_change(timeline, &timeline->threads[at - 1]));
    }
    for (guint32 at = first; stuck->since[at - 1] != closed; at = stuck->awaited[at - 1])
        stuck->since[at - 1] = closed;
    stuck->has_cycle = TRUE;
}

/* A thread waits for one other at most, so each chain is followed once. */
static void find_cycles(Stuck *stuck, const Timeline *timeline)
{
    g_autofree guint32 *chain_of = g_new0(guint32, timeline->thread_count);
    for (guint32 start = 1; start <= timeline->thread_count; start++) {
        guint32 end = start;
        for (; end && !chain_of[end - 1]; end = stuck->awaited[end - 1])
            chain_of[end - 1] = start;
        if (end && chain_of[end - 1] == start)
            mark_cycle(stuck, timeline, end);
        for (guint32 at = start; end && at != end; at = stuck->awaited[at - 1])
            stuck->since[at - 1] =
                MAX(stuck->since[end - 1], last_change(timeline, &timeline->threads[at - 1]));
    }
}

/* From when a thread has only waited for one lock, or -1. A runtime may wake it to try again. */
static gint64 find_lock_out(const Waits *waits, const Thread *thread)
{
    const Timeline *timeline = &waits->timeline;
    const Segment *last = last_of(timeline, thread);
    guint32 lock = lock_table_find(&waits->locks, last);
    LockKind kind = wait_object(timeline, last)->kind;
    if (!lock || thread->is_housekeeper)
        return -1;
    if (!(lock_table_signs(&waits->locks, last)->acts & ACT_TAKES_LOCK))
        return waits_for_ever(timeline, thread) && kind != LOCK_CONDITION && kind != LOCK_SEMAPHORE
                   ? last_change(timeline, thread)
                   : -1;
    gint64 since = last_change(timeline, thread);
    for (guint64 i = thread_last_segment(thread); i-- > thread->first_segment;) {
        const Segment *segment = &timeline->segments[i];
        Interval time = timeline_segment_time(timeline, thread, i);
        if (lock_table_find(&waits->locks, segment) == lock && !wait_waker(timeline, segment))
            since = time.from;
        else if (segment->site || time.to - time.from > RETRY_NS)
            break;
    }
    return since;
}

/* "worker-12" and "worker-3" are of one pool. */
static guint32 hash_pool(const Timeline *timeline, const Thread *thread)
{
    const char *name = timeline_text(timeline, thread->name);
    gsize length = strlen(name);
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    g_autofree char *stem = g_strndup(name, length);
    return g_str_hash(stem);
}

/* What the threads do that wait for no lock. Any of them may hold one, and let go in time. */
typedef struct {
    Tally *functions, *reading_pools;
    gint64 sleeps_since;
} Others;

static void note_other(Others *others, const Waits *waits, const Thread *thread)
{
    const Timeline *timeline = &waits->timeline;
    const Segment *segment = last_of(timeline, thread);
    WaitKind kind = waits_kind(waits, thread, thread_last_segment(thread));
    if (kind == WAIT_SLEEP || kind == WAIT_DISK || kind == WAIT_STOPPED || kind == WAIT_UNKNOWN)
        others->sleeps_since = MIN(others->sleeps_since, last_change(timeline, thread));
    if (segment->state == STATE_IO)
        tally_get(others->reading_pools, (TallyKey){{hash_pool(timeline, thread)}});
    for (guint32 node = segment->stack; node; node = timeline->nodes[node].caller)
        tally_get(others->functions, (TallyKey){{timeline_frame(timeline, node)->function}});
}

/* In some pools, one idle thread waits for work with the lock held that the others wait for. */
static gboolean is_behind_idle_peer(const Others *others, const Waits *waits, const Thread *thread)
{
    const Timeline *timeline = &waits->timeline;
    const Segment *segment = last_of(timeline, thread);
    Text place = lock_table_signs(&waits->locks, segment)->user->function;
    if (segment->cause == CAUSE_HELD && serves(timeline, timeline_thread(timeline, segment->other)))
        return TRUE;
    return place ? tally_find(others->functions, (TallyKey){{place}}) != NULL
                 : tally_find(others->reading_pools, (TallyKey){{hash_pool(timeline, thread)}}) !=
                       NULL;
}

/* A runtime may still compile for a while, so the later half of the time counts. */
static gboolean is_quiet(const Timeline *timeline, gint64 since)
{
    Interval time = {(since + timeline->facts->duration) / 2, timeline->facts->duration};
    gint64 running = 0;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        Totals totals =
            timeline->threads[i].role == ROLE_TARGET && !timeline->threads[i].is_housekeeper
                ? totals_between(timeline, &timeline->threads[i], time)
                : (Totals){0};
        running += totals.ns[STATE_EXECUTION] + totals.ns[STATE_PREEMPTION];
    }
    return !reaches_percent(running, time.to - time.from, QUIET_PERCENT);
}

/*
 * Threads that wait for locks while nothing runs are stuck, whatever timers and servers there are.
 */
static void find_lock_outs(Stuck *stuck, const Waits *waits)
{
    const Timeline *timeline = &waits->timeline;
    g_autoptr(Tally) functions = tally_new(), pools = tally_new(), objects = tally_new();
    g_autofree gint64 *since = g_new(gint64, timeline->thread_count + 1);
    Others others = {functions, pools, G_MAXINT64};
    for (gsize i = 0; i < timeline->thread_count; i++) {
        gboolean lives = lives_at_end(timeline, &timeline->threads[i]);
        since[i] = lives ? find_lock_out(waits, &timeline->threads[i]) : -1;
        if (lives && since[i] < 0 && !timeline->threads[i].is_housekeeper)
            note_other(&others, waits, &timeline->threads[i]);
    }
    gint64 latest = -1;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        if (since[i] < 0 || timeline->facts->duration - since[i] < HANG_NS ||
            since[i] > others.sleeps_since || is_behind_idle_peer(&others, waits, thread)) {
            since[i] = G_MAXINT64;
            continue;
        }
        latest = MAX(latest, since[i]);
        if (last_of(timeline, thread)->cause != CAUSE_HELD)
            tally_get(objects,
                      (TallyKey){{timeline->sites[last_of(timeline, thread)->site].object}});
    }
    if (latest < 0 || !is_quiet(timeline, latest))
        return;
    memcpy(stuck->since, since, timeline->thread_count * sizeof *since);
    stuck->all_since = latest;
    stuck->hangs = TRUE;
    stuck->is_interlocked = objects->entries->len > 1;
}

static void find_hang(Stuck *stuck, const Timeline *timeline)
{
    gint64 since = -1;
    gboolean has_cause = FALSE;
    for (const Thread *thread = timeline->threads;
         !stuck->is_interlocked && thread < timeline->threads + timeline->thread_count; thread++) {
        if (!lives_at_end(timeline, thread) || thread->is_housekeeper)
            continue;
        if (!waits_for_ever(timeline, thread) || serves(timeline, thread))
            return;
        ApiKind api = timeline->sites[last_of(timeline, thread)->site].api_kind;
        has_cause |=
            api != API_EPOLL && api != API_PEER && api != API_JOIN && api != API_CHILD_WAIT;
        since = MAX(since, last_change(timeline, thread));
    }
    if (!(has_cause || stuck->has_cycle) || since < 0 ||
        timeline->facts->duration - since < HANG_NS)
        return;
    stuck->all_since = since;
    stuck->hangs = !stuck->has_cycle;
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (lives_at_end(timeline, &timeline->threads[i]) && !timeline->threads[i].is_housekeeper)
            stuck->since[i] = MIN(stuck->since[i], since);
}

void stuck_init(Stuck *stuck, const Waits *waits)
{
    const Timeline *timeline = &waits->timeline;
    gsize count = timeline->thread_count;
    *stuck = (Stuck){.awaited = g_new0(guint32, count),
                     .cycle = g_new0(guint32, count),
                     .since = g_new(gint64, count),
                     .all_since = G_MAXINT64};
    for (gsize i = 0; i < count; i++)
        stuck->since[i] = G_MAXINT64;
    find_awaited(stuck, timeline);
    find_cycles(stuck, timeline);
    if (!stuck->has_cycle)
        find_lock_outs(stuck, waits);
    find_hang(stuck, timeline);
}

void stuck_clear(Stuck *stuck)
{
    g_free(stuck->awaited);
    g_free(stuck->cycle);
    g_free(stuck->since);
}
