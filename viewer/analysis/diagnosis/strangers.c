#include "strangers.h"

#include "viewer/format/heap.h"
#include "viewer/timeline/runs.h"

/* A core, and when its next stranger comes or its present one goes. */
typedef struct {
    gint64 time;
    guint32 core;
    guint64 run;
} Turn;

struct Strangers {
    const Selection *selection;
    Ledger *ledger;
    Pool *pool;
    Claim *claims; /* by core */
    Turn *heap;
    guint count;
};

static gboolean is_earlier(Turn one, Turn other)
{
    return one.time < other.time;
}

DEFINE_HEAP(heap, Turn, is_earlier)

static Turn find_arrival(const Selection *selection, guint32 core, guint64 run, gint64 now)
{
    const Timeline *timeline = selection->timeline;
    for (; run < timeline->first_runs[core + 1] &&
           timeline->runs[run].start < selection->range.to && !selection_is_cancelled(selection);
         run++)
        if (!selection->is_shown[timeline->runs[run].thread])
            return (Turn){MAX(timeline->runs[run].start, now), core, run};
    return (Turn){G_MAXINT64, core, run};
}

Strangers *strangers_new(const Selection *selection, Ledger *ledger, Pool *pool)
{
    const Manifest *manifest = selection->recording->manifest;
    guint32 cores = selection->timeline->facts->cores;
    Strangers *strangers = g_new(Strangers, 1);
    *strangers =
        (Strangers){selection, ledger, pool, g_new0(Claim, cores + 1), g_new(Turn, cores + 1), 0};
    /* A list of CPUs is written as one of categories is. */
    struct cv_categories allowed = {0};
    char problem[128];
    gboolean is_known =
        manifest && manifest->affinity &&
        cv_categories_parse(&allowed, manifest->affinity, problem, sizeof problem) &&
        allowed.count > 0;
    for (guint32 core = 0; core < cores; core++)
        if (!is_known || cv_categories_hold(&allowed, (int)core))
            strangers->heap[strangers->count++] = find_arrival(
                selection, core, runs_find(selection->timeline, core, selection->range.from),
                selection->range.from);
    cv_categories_clear(&allowed);
    heap_build(strangers->heap, strangers->count);
    return strangers;
}

static void settle(Strangers *strangers, Turn turn, gint64 now, int threads)
{
    const Timeline *timeline = strangers->selection->timeline;
    Claim *claim = &strangers->claims[turn.core];
    guint32 thread = timeline->runs[turn.run].thread;
    gboolean is_tracer = timeline->threads[thread].role == ROLE_TRACER;
    gboolean was_served = claim->threads && claim->meter.served < strangers->pool->meter.served;
    Account *account = !was_served ? NULL
                       : is_tracer ? ledger_account(strangers->ledger, USE_TRACER, 0)
                                   : ledger_account(strangers->ledger, USE_OTHERS, thread + 1);
    pool_settle(strangers->pool, claim, strangers->ledger, account, now, threads);
}

void strangers_free(Strangers *strangers)
{
    for (guint i = 0; i < strangers->count; i++)
        if (strangers->claims[strangers->heap[i].core].threads)
            settle(strangers, strangers->heap[i], strangers->selection->range.to, 0);
    pool_close(strangers->pool);
    g_free(strangers->claims);
    g_free(strangers->heap);
    g_free(strangers);
}

gint64 strangers_next_time(const Strangers *strangers)
{
    return strangers->count > 0 ? strangers->heap[0].time : G_MAXINT64;
}

void strangers_take(Strangers *strangers)
{
    Turn turn = strangers->heap[0];
    gboolean arrives = strangers->claims[turn.core].threads == 0;
    settle(strangers, turn, turn.time, arrives);
    if (arrives)
        turn.time = MAX(strangers->selection->timeline->runs[turn.run].end, turn.time);
    else
        turn = find_arrival(strangers->selection, turn.core, turn.run + 1, turn.time);
    heap_replace_first(strangers->heap, strangers->count, turn);
}
