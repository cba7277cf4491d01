#include "merge.h"

#include "spans.h"
#include "states.h"

Merge *merge_new(const MergeOutput *output)
{
    Merge *merge = g_new0(Merge, 1);
    merge->output = *output;
    tasks_init(&merge->tasks);
    string_pool_init(&merge->strings);
    merge->channels = g_array_new(FALSE, TRUE, sizeof(Channel));
    merge->providers = g_array_new(FALSE, TRUE, sizeof(Provider));
    merge->states = states_new(merge);
    merge->spans = spans_new(merge);
    return merge;
}

void merge_free(Merge *merge)
{
    if (!merge)
        return;
    spans_free(merge->spans);
    states_free(merge->states);
    g_array_unref(merge->channels);
    g_array_unref(merge->providers);
    string_pool_clear(&merge->strings);
    tasks_clear(&merge->tasks);
    g_free(merge);
}

static void add_loss(Merge *merge, const Event *event)
{
    merge->facts.lost[event->loss.kind] += event->loss.count;
    if (event->loss.kind == LOSS_SCHEDULER && merge->has_begun)
        states_lose(merge->states, MAX(event->cpu, ANY_CPU),
                    (Interval){event->time - merge->origin, event->loss.until - merge->origin});
}

static void dispatch(Merge *merge, const Event *event, gint64 time)
{
    switch (event->type) {
    case EVENT_SWITCH:
        states_switch(merge->states, event->cpu, &event->sched_switch);
        break;
    case EVENT_RESUME:
        states_resume(merge->states, event->cpu, &event->task);
        break;
    case EVENT_WAKEUP:
        states_wake(merge->states, &event->task);
        break;
    case EVENT_FORK:
        states_fork(merge->states, &event->fork);
        break;
    case EVENT_EXEC:
        states_exec(merge->states, &event->task);
        break;
    case EVENT_TASK:
        tasks_describe(&merge->tasks, &event->task);
        break;
    case EVENT_START:
        tasks_set_role(&merge->tasks, (gint32)event->task.pid, ROLE_TARGET);
        break;
    case EVENT_TRACER:
        tasks_set_role(&merge->tasks, (gint32)event->task.pid, ROLE_TRACER);
        break;
    case EVENT_END:
        merge->has_ended = TRUE;
        break;
    case EVENT_MARKER:
        spans_add(merge->spans, &event->marker, time);
        break;
    case EVENT_LEAVE:
        spans_leave(merge->spans, &event->marker, time);
        break;
    case EVENT_PROVIDER:
        spans_note_provider(merge->spans, &event->marker);
        break;
    default:
        break;
    }
}

void merge_add(Merge *merge, const Event *event)
{
    if (event->cpu > G_MAXINT16)
        return;
    /* The recorder dates a loss at its start exactly, and it may sort before the first event. */
    if (!merge->has_begun && (event->type != EVENT_LOSS || event->loss.kind == LOSS_SCHEDULER)) {
        merge->has_begun = TRUE;
        merge->origin = event->time;
    }
    if (event->type == EVENT_LOSS) {
        add_loss(merge, event);
        return;
    }
    gint64 time = MAX(event->time - merge->origin, 0);
    if (merge->has_ended && time > merge->now)
        return;
    merge->now = MAX(merge->now, time);
    merge->facts.cores = MAX(merge->facts.cores, (guint32)(event->cpu + 1));
    dispatch(merge, event, time);
}

void merge_finish(Merge *merge)
{
    merge->facts.duration = merge->now;
    spans_finish(merge->spans);
    states_finish(merge->states);
}
