#include "proc-poller.h"

#include <string.h>

#include "viewer/record/clock.h"

#define SHORTEST_PERIOD (2 * MILLISECOND)

/* We take a twentieth of a core, and the cost of a round is a mean over some. */
enum { PERIODS_PER_COST = 20, MEAN_ROUNDS = 8 };

/*
 * Looks fall on a thread's brief waits in proportion to their length, about one in each period of
 * waiting. So a look stands for the unseen ones after it, but not for many periods of them.
 */
enum { BRIEF_ROUNDS = 2, USUAL_PERIODS = 16 };

struct Prober {
    Roster *roster;
    Onlooker *onlooker;
    CtfStream *session;
    gboolean writes_looks;
    gint64 cost, next_round;
};

Prober *prober_new(Roster *roster, Onlooker *onlooker, CtfStream *session, gboolean writes_looks)
{
    Prober *prober = g_new(Prober, 1);
    *prober = (Prober){roster, onlooker, session, writes_looks, 0, 0};
    return prober;
}

void prober_free(Prober *prober)
{
    g_free(prober);
}

gint64 prober_next_round(const Prober *prober)
{
    return prober->next_round;
}

static gint64 period(const Prober *prober)
{
    return MAX(prober->cost * PERIODS_PER_COST, SHORTEST_PERIOD);
}

static void write_member(const Prober *prober, const Watched *thread)
{
    const Watched *leader = roster_find(prober->roster, thread->pid);
    CTF_WRITE(prober->session, KERNEL_MEMBER, clock_now(), NUMBER(thread->tid), NUMBER(thread->pid),
              TEXT(thread->now.stat.name), TEXT(leader ? leader->now.stat.name : ""));
}

static void look_at(const Prober *prober, Watched *thread, gboolean stock)
{
    gboolean is_blocked = vitals_are_blocked(&thread->now);
    gint64 time = clock_now();
    thread->look.rounds = 1;
    thread->look.site = is_blocked ? onlooker_find_site(prober->onlooker, thread->pid, thread->tid,
                                                        &thread->now.stat)
                                   : 0;
    if (thread->look.site)
        thread->look.time = time;
    if (prober->writes_looks && (stock || thread->look.site))
        CTF_WRITE(prober->session, KERNEL_LOOK, time, NUMBER(thread->tid),
                  NUMBER(is_blocked ? SEEN_BLOCKED : SEEN_RUNNING), NUMBER(thread->now.stat.cpu),
                  NUMBER(thread->look.site));
}

static void visit(const Prober *prober, Watched *thread, gboolean stock)
{
    thread->look.site_before = stock ? 0 : thread->look.site;
    if (thread->has_ended) {
        onlooker_forget(prober->onlooker, thread->tid);
        return;
    }
    if (stock || thread->is_new || strcmp(thread->now.stat.name, thread->before.stat.name) != 0)
        write_member(prober, thread);
    /* A freezer or a debugger can change the state of a thread that does not run. */
    if (!stock && watched_has_rested(thread) &&
        thread->now.stat.state == thread->before.stat.state) {
        thread->look.rounds++;
        return;
    }
    if (stock || (thread->look.site && thread->look.rounds <= BRIEF_ROUNDS)) {
        thread->look.usual_site = thread->look.site_before;
        thread->look.usual_ns = USUAL_PERIODS * period(prober);
    }
    look_at(prober, thread, stock);
}

void prober_go_round(Prober *prober, gboolean stock)
{
    gint64 began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    roster_update(prober->roster, stock);
    const GPtrArray *threads = roster_threads(prober->roster);
    for (guint i = 0; i < threads->len; i++)
        visit(prober, threads->pdata[i], stock);

    /* A round that opened binaries says little of the next. */
    gint64 cost = MIN(clock_read(CLOCK_THREAD_CPUTIME_ID) - began, period(prober) / 4);
    prober->cost += (cost - prober->cost) / MEAN_ROUNDS;
    /* A fixed period could keep step with one of the program's. */
    prober->next_round =
        clock_now() + (gint64)((double)period(prober) * g_random_double_range(0.75, 1.25));
}

guint32 prober_estimate_site(Watched *thread, gint64 duration)
{
    thread->look.usual_ns -= duration;
    return thread->look.usual_ns > 0 ? thread->look.usual_site : 0;
}
