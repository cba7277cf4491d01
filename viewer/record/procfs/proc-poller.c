#include "proc-poller.h"

#include <string.h>

#include "viewer/record/clock.h"

#define SHORTEST_PERIOD (2 * MILLISECOND)

/* System time is counted in ticks of 10 ms. */
#define USAGE_PERIOD (50 * MILLISECOND)

/* We take a twentieth of a core, and the cost of a round is a mean over some. */
enum { PERIODS_PER_COST = 20, MEAN_ROUNDS = 8 };

/*
 * Looks fall on a thread's brief waits in proportion to their length, about one in each period of
 * waiting. So a look stands for the unseen ones after it, but not for many periods of them.
 */
enum { BRIEF_ROUNDS = 2, USUAL_PERIODS = 16 };

struct ProcPoller {
    ThreadTable *thread_table;
    ProcSampler *proc_sampler;
    Commands *commands;
    CtfStream *session;
    gboolean writes_looks;
    gint64 cost, next_round;
};

ProcPoller *proc_poller_new(ThreadTable *thread_table, ProcSampler *proc_sampler,
                            Commands *commands, CtfStream *session, gboolean writes_looks)
{
    ProcPoller *poller = g_new(ProcPoller, 1);
    *poller = (ProcPoller){thread_table, proc_sampler, commands, session, writes_looks, 0, 0};
    return poller;
}

void proc_poller_free(ProcPoller *poller)
{
    g_free(poller);
}

gint64 proc_poller_next_round(const ProcPoller *poller)
{
    return poller->next_round;
}

static gint64 period(const ProcPoller *poller)
{
    return MAX(poller->cost * PERIODS_PER_COST, SHORTEST_PERIOD);
}

static void write_member(const ProcPoller *poller, const PolledThread *thread)
{
    const PolledThread *leader = thread_table_find(poller->thread_table, thread->pid);
    CTF_WRITE(poller->session, KERNEL_MEMBER, clock_now(), NUMBER(thread->tid), NUMBER(thread->pid),
              TEXT(thread->now.stat.name), TEXT(leader ? leader->now.stat.name : ""));
}

static void look_at(const ProcPoller *poller, PolledThread *thread, gboolean is_dump)
{
    gboolean is_blocked = sched_stats_is_blocked(&thread->now);
    gint64 time = clock_now();
    thread->look.rounds = 1;
    thread->look.site = is_blocked ? proc_sampler_find_site(poller->proc_sampler, thread->pid,
                                                            thread->tid, &thread->now.stat)
                                   : 0;
    if (thread->look.site)
        thread->look.time = time;
    if (poller->writes_looks && (is_dump || thread->look.site))
        CTF_WRITE(poller->session, KERNEL_LOOK, time, NUMBER(thread->tid),
                  NUMBER(is_blocked ? SEEN_BLOCKED : SEEN_RUNNING), NUMBER(thread->now.stat.cpu),
                  NUMBER(thread->look.site));
}

static void write_usage(const ProcPoller *poller, PolledThread *thread, gboolean is_dump)
{
    gint64 now = clock_now();
    gboolean is_first = is_dump || thread->is_new;
    if (!is_first && now - thread->usage.time < USAGE_PERIOD)
        return;
    gint64 system_time = thread->now.stat.system_time - thread->usage.system_time;
    gint64 blocks = thread->now.blocks - thread->usage.blocks;
    if (!is_first && (system_time > 0 || blocks > 0))
        CTF_WRITE(poller->session, KERNEL_USAGE, now, NUMBER(thread->tid),
                  NUMBER(MAX(system_time, 0)), NUMBER(MAX(blocks, 0)));
    thread->usage.time = now;
    thread->usage.system_time = thread->now.stat.system_time;
    thread->usage.blocks = thread->now.blocks;
}

static void visit(const ProcPoller *poller, PolledThread *thread, gboolean is_dump)
{
    thread->look.site_before = is_dump ? 0 : thread->look.site;
    if (thread->has_ended) {
        proc_sampler_forget(poller->proc_sampler, thread->tid);
        return;
    }
    if (is_dump || thread->is_new || strcmp(thread->now.stat.name, thread->before.stat.name) != 0)
        write_member(poller, thread);
    write_usage(poller, thread, is_dump);
    /* Only estimated states come without records of execs, after which the stack is elsewhere. */
    gboolean may_have_called_exec =
        thread->is_new || thread->now.stat.stack_start != thread->before.stat.stack_start ||
        strcmp(thread->now.stat.name, thread->before.stat.name) != 0;
    if (poller->commands && thread->pid == thread->tid &&
        (is_dump || (!poller->writes_looks && may_have_called_exec)))
        commands_note_process(poller->commands, thread->pid);
    /* A freezer or a debugger can change the state of a thread that does not run. */
    if (!is_dump && polled_thread_stayed_blocked(thread) &&
        thread->now.stat.state == thread->before.stat.state) {
        thread->look.rounds++;
        return;
    }
    if (is_dump || (thread->look.site && thread->look.rounds <= BRIEF_ROUNDS)) {
        thread->look.usual_site = thread->look.site_before;
        thread->look.usual_ns = USUAL_PERIODS * period(poller);
    }
    look_at(poller, thread, is_dump);
}

void proc_poller_poll(ProcPoller *poller, gboolean is_dump)
{
    gint64 began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    thread_table_update(poller->thread_table, is_dump);
    const GPtrArray *threads = thread_table_threads(poller->thread_table);
    for (guint i = 0; i < threads->len; i++)
        visit(poller, threads->pdata[i], is_dump);

    /* A round that opened binaries says little of the next. */
    gint64 cost = MIN(clock_read(CLOCK_THREAD_CPUTIME_ID) - began, period(poller) / 4);
    poller->cost += (cost - poller->cost) / MEAN_ROUNDS;
    /* A fixed period could keep step with one of the program's. */
    poller->next_round =
        clock_now() + (gint64)((double)period(poller) * g_random_double_range(0.75, 1.25));
}

guint32 proc_poller_estimate_site(PolledThread *thread, gint64 duration)
{
    thread->look.usual_ns -= duration;
    return thread->look.usual_ns > 0 ? thread->look.usual_site : 0;
}
