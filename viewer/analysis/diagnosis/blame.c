#include "blame.h"

#include "viewer/format/units.h"

static ThreadActivity *first_of(const Activity *activity, Part part)
{
    return activity->parts[part].head ? activity->parts[part].head->data : NULL;
}

static Blame blame_stage(ThreadActivity *stage)
{
    if (stage->code.is_exclusive && stage->code.lock)
        return (Blame){stage, USE_LOCK, stage->code.lock};
    return (Blame){stage, USE_STAGE, stage->work.is_exclusive ? 0 : stage->thread + 1};
}

/*
 * Without wakers, threads that often stop and start may be at a lock, a queue or a barrier. And
 * without samples, a first thread that works on alone may straggle or be in a serial part.
 */
static gboolean is_undecided(const Activity *activity, const ThreadActivity *culprit, Use use,
                             gint64 now)
{
    const Timeline *timeline = activity->diagnosis->timeline;
    if (!timeline_estimates(timeline) ||
        ((use == USE_IMBALANCE || timeline->sample_count > 0) && activity->at_barrier > 0))
        return FALSE;
    gboolean may_be_either = timeline->sample_count == 0 && activity->early > 0 &&
                             culprit->burst_start <= activity->early_since &&
                             activity->at_barrier + activity->in_scheduler > 0;
    return may_be_either || now - activity->last_start < SETTLED_NS;
}

static Use find_use(const Activity *activity, const ThreadActivity *worker, gboolean straggles,
                    gint64 now)
{
    int workers = (int)activity->parts[PART_WORKER].length;
    if (worker->is_answering && now - worker->burst_start < ANSWER_NS)
        return worker->is_prompted ? USE_NO_WORK : USE_TURNS;
    if (straggles)
        return USE_IMBALANCE;
    /* Waking a team, or going to sleep, is no phase of the program's. */
    if (worker->work.is_waiting)
        return USE_GAPS;
    if (worker->is_prompted && (worker->work.is_parallel || workers > 1))
        return USE_NO_WORK;
    return workers > 1 && reaches_percent(workers, activity->diagnosis->width, NARROW_PERCENT)
               ? USE_GAPS
               : USE_SERIAL;
}

Blame blame_find(const Activity *activity, gint64 now)
{
    if (first_of(activity, PART_STAGE))
        return blame_stage(first_of(activity, PART_STAGE));
    ThreadActivity *straggler = activity_straggler(activity),
                   *spinner = first_of(activity, PART_SPINNER);
    ThreadActivity *worker = straggler ? straggler
                             : first_of(activity, PART_WORKER)
                                 ? first_of(activity, PART_WORKER)
                                 : first_of(activity, PART_BACKGROUND);
    if (!worker && spinner && spinner->code.kind == CODE_LOCK)
        return (Blame){spinner, USE_LOCK, spinner->code.lock};
    if (!worker)
        return (Blame){.use = USE_NO_WORK};
    Use use = find_use(activity, worker, straggler != NULL, now);
    gboolean is_a_fault = use == USE_IMBALANCE || use == USE_SERIAL;
    return (Blame){worker,
                   is_a_fault && is_undecided(activity, worker, use, now) ? USE_UNDECIDED : use, 0};
}
