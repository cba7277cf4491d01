#include "disturbance.h"

#include "viewer/analysis/diagnosis/rules/judgement.h"
#include "viewer/analysis/latency/tail.h"
#include "viewer/analysis/path-walk.h"

/* From a percentile's own span upwards: enough that no one accident decides. */
enum { FEWEST_EXAMINED = 5, MOST_EXAMINED = 1000 };

static gint64 sum_on_path(const Selection *selection)
{
    g_autoptr(GArray) steps = path_walk(selection);
    gint64 total = 0;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        if (step->segment && step->segment->state == STATE_PREEMPTION)
            total += delay_by_rivals(selection->timeline,
                                     &(Stretch){.time = step->time, step->thread, step->segment});
    }
    return total;
}

/*
 * Threads that share their work out each lose a part of the core time that was taken. Threads with
 * fixed shares all wait for the one that lost its core, which the critical path shows.
 */
static gint64 of_wall_time(const Measures *run, const Ledger *ledger)
{
    double taken =
        (double)(ledger_sum(ledger, USE_OTHERS).total + ledger_sum(ledger, USE_STOLEN).total);
    double width = ((double)run->cpu_ns + (double)ledger_sum(ledger, USE_OTHERS).total) /
                   (double)MAX(run->wall_ns, 1);
    gint64 shared = (gint64)(taken / MAX(width, 1)), on_path = sum_on_path(run->selection);
    return MAX(shared, on_path);
}

/*
 * Where the rivals are not seen, `unseen_share` of all waiting for a core is taken to be for them.
 */
static double sum_rivals(const Delays *delays, double unseen_share)
{
    double total = 0;
    for (guint i = 0; delays && i < delays->list->len; i++) {
        const Delay *delay = delays->list->pdata[i];
        if (delay->key.kind == DELAY_PREEMPTION && delay->key.subject == RIVAL_PROCESS)
            total += (double)delay->waited;
        else if (delay->key.kind == DELAY_PREEMPTION && delay->key.subject == RIVAL_UNSEEN)
            total += (double)delay->waited * unseen_share;
        else if (delay->key.kind == DELAY_LOCK)
            total += sum_rivals(delay->behind, unseen_share);
    }
    return total;
}

static gint64 of_percentile(const Measures *run, const Ledger *ledger, const Measure *measure,
                            int percent)
{
    const Kind *kind = measure->spans;
    guint first = kind_rank(kind, percent),
          count = CLAMP(kind->sorted->len / 200, FEWEST_EXAMINED, MOST_EXAMINED);
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    for (guint rank = first; rank < MIN(first + count, kind->sorted->len); rank++)
        g_ptr_array_add(spans, (void *)kind_at(kind, rank)->span);
    g_autoptr(DelayContext) context = delay_context_new(run->selection);
    g_autoptr(Delays) delays = delays_sum(context, (const Marker *const *)spans->pdata, spans->len);
    gint64 others = ledger_sum(ledger, USE_OTHERS).total;
    const Measure *runnable =
        measures_find(run, TOPIC_STATE, &(MeasureKey){.name = state_names[STATE_PREEMPTION]});
    double share = sum_rivals(delays, (double)others / (double)MAX(MAX(runnable->ns, others), 1)) /
                       (double)MAX(delays->total, 1) +
                   (double)ledger_sum(ledger, USE_STOLEN).total / (double)MAX(run->cpu_ns, 1) *
                       (double)(delays->execution[FALSE] + delays->execution[TRUE]) /
                       (double)MAX(delays->total, 1);
    return (gint64)(MIN(share, 1) * (double)measure->ns);
}

gint64 disturbance_of(const Measures *run, Topic topic, const Measure *measure)
{
    if (!run->is_known[TOPIC_STATE])
        return 0;
    g_autoptr(Judgement) judgement = judgement_get(run->selection);
    const Ledger *ledger = &judgement->diagnosis.ledger;
    if (topic_percentile(topic))
        return of_percentile(run, ledger, measure, topic_percentile(topic));
    return topic == TOPIC_WALL ? of_wall_time(run, ledger) : ledger_sum(ledger, USE_STOLEN).total;
}
