/*
 * A look cannot tell a running thread from a queued one, and the recorder displaces one by looking.
 * So the states come from the kernel's totals of running and queued time. What those gain is the
 * thread's credit, and each slice of time that it is shown in a state is paid from it. However
 * coarse the slices, a thread's sums then follow the kernel's.
 *
 * The totals lag: running time by a clock tick, and queued time until the thread has a core. So a
 * thread that cannot have been blocked may go into debt.
 */
#include "estimator.h"

#include "proc-poller.h"
#include "viewer/record/clock.h"

/* The longest clock tick. */
#define LAG (10 * MILLISECOND)

/* A long period, as with many threads or a starved recorder, is shared out in slices. */
#define SLICE (3 * MILLISECOND)
enum { MOST_SLICES = 16 };

static gboolean was_seen_blocked(const PolledThread *thread)
{
    return sched_stats_is_blocked(&thread->now) ||
           (!thread->is_new && sched_stats_is_blocked(&thread->before));
}

static gboolean may_have_blocked(const PolledThread *thread)
{
    return was_seen_blocked(thread) || thread->now.blocks != thread->before.blocks;
}

static void take_credit(PolledThread *thread, gint64 period)
{
    const SchedStats *now = &thread->now, *before = &thread->before;
    gint64 most = thread->is_new ? period : G_MAXINT64;
    /* A thread that calls exec takes over the leader's id, and its totals can be the lower. */
    thread->credit.executed += CLAMP(now->executed - before->executed, 0, most);
    thread->credit.queued += CLAMP(now->queued - before->queued, 0, most);
    /* Stolen and throttled time is shown as queued, and no total repays it. */
    if (now->arrivals != before->arrivals && sched_stats_is_blocked(now))
        thread->credit.queued = MAX(thread->credit.queued, -2 * period);
}

static gboolean may_run(const PolledThread *thread, gint64 slice)
{
    if (thread->has_ended || polled_thread_stayed_blocked(thread))
        return FALSE;
    return thread->credit.executed >= slice / 2 - (may_have_blocked(thread) ? 0 : LAG);
}

/* By CPU: of the threads that were last there, the one that is owed the most. */
static GHashTable *choose_runners(const GPtrArray *threads, gint64 slice)
{
    GHashTable *runners = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++) {
        PolledThread *thread = threads->pdata[i];
        void *cpu = GINT_TO_POINTER(thread->now.stat.cpu);
        const PolledThread *rival =
            may_run(thread, slice) ? g_hash_table_lookup(runners, cpu) : thread;
        if (!rival || thread->credit.executed > rival->credit.executed)
            g_hash_table_insert(runners, cpu, thread);
    }
    return runners;
}

static SeenState pay_for_state(PolledThread *thread, gboolean runs, gint64 slice, gint64 period)
{
    if (runs) {
        thread->credit.executed -= slice;
        return SEEN_RUNNING;
    }
    gint64 least = slice / 2 - (was_seen_blocked(thread) ? 0 : period);
    if (polled_thread_stayed_blocked(thread) ||
        (may_have_blocked(thread) && thread->credit.queued < least))
        return SEEN_BLOCKED;
    thread->credit.queued -= slice;
    return SEEN_QUEUED;
}

static guint32 choose_site(PolledThread *thread, gint64 slice)
{
    if (thread->look.site || thread->look.site_before)
        return thread->look.site ? thread->look.site : thread->look.site_before;
    return proc_poller_estimate_site(thread, slice);
}

static void write_estimate(const PolledThread *thread, CtfStream *stream, gint64 time)
{
    CTF_WRITE(stream, KERNEL_ESTIMATE, time, NUMBER(thread->tid), NUMBER(thread->estimate.state),
              NUMBER(thread->estimate.cpu), NUMBER(thread->estimate.site), NUMBER(thread->pid));
}

static void write_slice(const GPtrArray *threads, CtfStream *stream, gint64 time, gint64 slice,
                        gint64 period)
{
    g_autoptr(GHashTable) runners = choose_runners(threads, slice);
    for (guint i = 0; i < threads->len; i++) {
        PolledThread *thread = threads->pdata[i];
        if (thread->has_ended)
            continue;
        int cpu = thread->now.stat.cpu;
        SeenState state = pay_for_state(
            thread, g_hash_table_lookup(runners, GINT_TO_POINTER(cpu)) == thread, slice, period);
        __auto_type last = thread->estimate;
        thread->estimate.is_written = TRUE;
        thread->estimate.state = state;
        thread->estimate.cpu = state == SEEN_RUNNING ? cpu : -1;
        thread->estimate.site = state == SEEN_BLOCKED ? choose_site(thread, slice) : 0;
        if (!last.is_written || last.state != state || last.cpu != thread->estimate.cpu ||
            last.site != thread->estimate.site)
            write_estimate(thread, stream, time);
    }
}

static void write_period(const GPtrArray *threads, CtfStream *stream, gint64 from, gint64 to,
                         gboolean is_dump)
{
    gint64 period = MAX(to - from, 1), slices = CLAMP(period / SLICE, 1, MOST_SLICES);
    for (guint i = 0; i < threads->len; i++) {
        PolledThread *thread = threads->pdata[i];
        thread->estimate.is_written &= !is_dump || thread->has_ended;
        take_credit(thread, period);
    }
    for (gint64 i = 0; i < slices; i++)
        write_slice(threads, stream, from + i * period / slices, period / slices, period);

    /* Nothing tells of a thread's last period. Its markers may reach to the end of that. */
    for (guint i = 0; i < threads->len; i++) {
        PolledThread *thread = threads->pdata[i];
        if (!thread->has_ended || !thread->estimate.is_written)
            continue;
        thread->estimate.state = SEEN_ENDED;
        write_estimate(thread, stream, to);
    }
}

void estimator_write(const ThreadTable *thread_table, CtfStream *stream, gint64 from, gint64 to,
                     gboolean is_dump)
{
    write_period(thread_table_threads(thread_table), stream, from, to, is_dump);
}

void estimator_write_restricted(const ThreadTable *thread_table, const Restricted *restricted,
                                CtfStream *stream, gint64 from, gint64 to, gboolean is_dump)
{
    const GPtrArray *all = thread_table_threads(thread_table);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        PolledThread *thread = all->pdata[i];
        if (!restricted_is_unfollowed(restricted, thread->pid))
            continue;
        /* This thread table counts no blocks, so any arrival may have ended one. */
        thread->now.blocks = thread->now.arrivals;
        if (!thread->estimate.is_written)
            thread->credit.queued = 0;
        g_ptr_array_add(threads, thread);
    }
    write_period(threads, stream, from, to, is_dump);
}
