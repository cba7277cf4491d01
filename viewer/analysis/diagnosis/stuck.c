#include "stuck.h"

#include "thresholds.h"
#include "waits.h"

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

/* A server that waits for a client is idle, and not hung. */
static gboolean serves(const Timeline *timeline, const Thread *thread)
{
    ApiKind api = timeline->sites[timeline->segments[thread_last_segment(thread)].site].api_kind;
    return api == API_ACCEPT || api == API_EPOLL;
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

static void find_hang(Stuck *stuck, const Timeline *timeline)
{
    gint64 since = -1;
    for (const Thread *thread = timeline->threads;
         thread < timeline->threads + timeline->thread_count; thread++) {
        if (!lives_at_end(timeline, thread))
            continue;
        if (!waits_for_ever(timeline, thread) || serves(timeline, thread))
            return;
        since = MAX(since, last_change(timeline, thread));
    }
    if (since < 0 || timeline->facts->duration - since < HANG_NS)
        return;
    stuck->all_since = since;
    stuck->hangs = !stuck->has_cycle;
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (lives_at_end(timeline, &timeline->threads[i]))
            stuck->since[i] = MIN(stuck->since[i], since);
}

void stuck_init(Stuck *stuck, const Timeline *timeline)
{
    gsize count = timeline->thread_count;
    *stuck = (Stuck){.awaited = g_new0(guint32, count),
                     .cycle = g_new0(guint32, count),
                     .since = g_new(gint64, count),
                     .all_since = G_MAXINT64};
    for (gsize i = 0; i < count; i++)
        stuck->since[i] = G_MAXINT64;
    find_awaited(stuck, timeline);
    find_cycles(stuck, timeline);
    find_hang(stuck, timeline);
}

void stuck_clear(Stuck *stuck)
{
    g_free(stuck->awaited);
    g_free(stuck->cycle);
    g_free(stuck->since);
}
