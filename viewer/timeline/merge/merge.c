#include "merge.h"

#include "disks.h"
#include "inner-ids.h"
#include "spans.h"
#include "viewer/read/batch.h"
#include "viewer/timeline/import/calls.h"
#include "viewer/timeline/states/causes.h"
#include "viewer/timeline/states/states.h"
#include "window.h"

Merge *merge_new(const MergeOutput *output)
{
    Merge *merge = g_new0(Merge, 1);
    merge->output = *output;
    tasks_init(&merge->tasks);
    string_pool_init(&merge->strings);
    merge->channels = g_array_new(FALSE, TRUE, sizeof(Channel));
    merge->providers = g_array_new(FALSE, TRUE, sizeof(Provider));
    merge->counters = g_array_new(FALSE, TRUE, sizeof(CounterReading));
    stacks_init(&merge->stacks, &merge->strings);
    sites_init(&merge->sites, &merge->stacks);
    merge->sites.tasks = &merge->tasks;
    gaps_init(&merge->gaps);
    merge->batches = g_hash_table_new(NULL, NULL);
    merge->disks = disks_new(merge);
    merge->calls = calls_new(merge);
    merge->states = states_new(merge);
    merge->spans = spans_new(merge);
    return merge;
}

void merge_free(Merge *merge)
{
    if (!merge)
        return;
    window_free(merge->window);
    spans_free(merge->spans);
    states_free(merge->states);
    disks_free(merge->disks);
    calls_free(merge->calls);
    g_hash_table_unref(merge->batches);
    gaps_clear(&merge->gaps);
    sites_clear(&merge->sites);
    stacks_clear(&merge->stacks);
    g_array_unref(merge->counters);
    g_array_unref(merge->channels);
    g_array_unref(merge->providers);
    string_pool_clear(&merge->strings);
    tasks_clear(&merge->tasks);
    g_free(merge);
}

static void add_loss(Merge *merge, const Event *event)
{
    merge->facts.lost[event->loss.kind] += event->loss.count;
    merge->facts.uncounted[event->loss.kind] += event->loss.is_uncounted;
    if (event->loss.kind == LOSS_SCHEDULER && merge->has_begun)
        gaps_add(
            &merge->gaps, MAX(event->cpu, ANY_CPU),
            (Interval){MAX(event->time - merge->origin, 0), event->loss.until - merge->origin});
}

static void dispatch_detail(Merge *merge, const Event *event)
{
    switch (event->type) {
    case EVENT_SAMPLE:
        causes_add_sample(merge, &event->stack);
        break;
    case EVENT_BIO_QUEUE:
    case EVENT_TRANSFER:
    case EVENT_REQUEST_ISSUE:
    case EVENT_REQUEST_COMPLETE:
        disks_add(merge->disks, event->type, &event->block);
        break;
    case EVENT_DEVICE:
        disks_name_device(merge->disks, &event->definition);
        break;
    case EVENT_MODULE:
    case EVENT_LOCATION:
    case EVENT_SYMBOL:
    case EVENT_STACK:
        stacks_define(&merge->stacks, event->type, &event->definition);
        break;
    case EVENT_OBJECT:
    case EVENT_OBJECT_NAME:
    case EVENT_SITE:
        sites_define(&merge->sites, event->type, &event->definition);
        break;
    case EVENT_PLACE:
        spans_define_place(merge->spans, &event->definition);
        break;
    case EVENT_OWNER:
        causes_add_owner(merge, &event->owner);
        break;
    case EVENT_OWN_NAMESPACE:
        inner_ids_note_recorder(merge->tasks.inner_ids, &event->namespace);
        break;
    case EVENT_NESTED_THREAD:
        inner_ids_note_thread(merge->tasks.inner_ids, &event->namespace, merge->now);
        break;
    case EVENT_COMMAND:
        tasks_set_command(&merge->tasks, (gint32)event->command.pid,
                          (gint32)event->command.parent_pid,
                          string_pool_add(&merge->strings, event->command.command),
                          string_pool_add(&merge->strings, event->command.short_command));
        break;
    case EVENT_PEER:
        sites_connect(&merge->sites, &event->endpoint);
        break;
    case EVENT_SOCKETS:
        tasks_note_sockets(&merge->tasks, &event->endpoint);
        break;
    case EVENT_USAGE:
        tasks_add_usage(&merge->tasks, &event->usage);
        break;
    case EVENT_COUNTERS:
        g_array_append_vals(merge->counters, &(CounterReading){merge->now, event->counters}, 1);
        break;
    default:
        break;
    }
}

G_GNUC_NO_INLINE static void dispatch_thread(Merge *merge, const Event *event)
{
    switch (event->type) {
    case EVENT_RESUME:
        states_resume(merge->states, event->cpu, &event->task);
        break;
    case EVENT_ARRIVE:
        states_arrive(merge->states, event->cpu, &event->thread);
        break;
    case EVENT_DEPART:
        states_depart(merge->states, event->cpu, &event->thread);
        break;
    case EVENT_LOOK:
        states_look(merge->states, &event->thread);
        break;
    case EVENT_ESTIMATE:
        states_estimate(merge->states, &event->thread);
        break;
    case EVENT_MEMBER:
        tasks_add_member(&merge->tasks, &event->task);
        break;
    case EVENT_FORK:
        states_fork(merge->states, &event->fork);
        break;
    case EVENT_LEADER_EXIT:
        states_leader_exit(merge->states, &event->task);
        break;
    case EVENT_EXEC:
        states_exec(merge->states, &event->task);
        break;
    case EVENT_TASK:
        states_describe(merge->states, event->cpu, &event->task);
        break;
    case EVENT_START:
        tasks_set_role(&merge->tasks, (gint32)event->task.pid, ROLE_TARGET);
        break;
    case EVENT_TRACER:
        tasks_set_role(&merge->tasks, (gint32)event->task.pid, ROLE_TRACER);
        break;
    case EVENT_KILLED:
        merge->has_ended = merge->was_killed = TRUE;
        break;
    case EVENT_END:
        merge->has_ended = TRUE;
        break;
    case EVENT_PROVIDER:
        spans_note_provider(merge->spans, &event->marker);
        break;
    default:
        dispatch_detail(merge, event);
    }
}

/* After a loss, the thread that we believe to have the core may have left it. */
static inline void note_core(Merge *merge, const Event *event, gint64 pid_ns)
{
    guint32 own = merge->tasks.own_pid_ns;
    if (own && pid_ns != own && !gaps_reach_past(&merge->gaps, merge->now))
        inner_ids_note_occupant(merge->tasks.inner_ids, event,
                                states_occupant(merge->states, event->cpu), merge->now);
}

/* These are nearly all of a large recording. */
static void dispatch(Merge *merge, const Event *event, gint64 time)
{
    switch (event->type) {
    case EVENT_SWITCH:
        gaps_note_switch(&merge->gaps, event->cpu, event->sched_switch.prev_tid != 0, merge->now);
        states_switch(merge->states, event->cpu, &event->sched_switch);
        break;
    case EVENT_WAKEUP:
        states_wake(merge->states, &event->task);
        break;
    case EVENT_WAKING:
        causes_add_waking(merge, &event->stack);
        break;
    case EVENT_WAIT:
        causes_add_wait(merge, &event->stack);
        break;
    case EVENT_WAKER_STACK:
        causes_add_waker_stack(merge, &event->stack);
        break;
    case EVENT_MARKER:
        note_core(merge, event, event->marker.pid_ns);
        spans_add(merge->spans, &event->marker, time);
        break;
    case EVENT_LEAVE:
        note_core(merge, event, event->marker.pid_ns);
        spans_leave(merge->spans, &event->marker, time);
        break;
    default:
        dispatch_thread(merge, event);
    }
}

/*
 * LTTng-UST's events count as another tool's, but the ids in our markers seldom need translating.
 */
static gboolean needs_interpreting(const Merge *merge, const Event *event)
{
    return event->is_foreign && ((event->type != EVENT_MARKER && event->type != EVENT_LEAVE) ||
                                 !event->marker.pid || !event->marker.tid || merge->has_inner_tids);
}

static void add_from_batch(void *merge, const Event *event)
{
    merge_add(merge, event);
}

/* Deals with batches, rings, losses and the first event. Returns whether that was all to do. */
G_GNUC_NO_INLINE static gboolean intercept(Merge *merge, const Event *event)
{
    if (event->type == EVENT_BATCH) {
        note_core(merge, event, event->batch.pid_ns);
        batch_decode(event, merge->batches, add_from_batch, merge);
        return TRUE;
    }
    /* These are dated back, to precede all markers, and must not begin the recording. */
    if (event->type == EVENT_OWN_NAMESPACE || event->type == EVENT_NESTED_THREAD) {
        dispatch_detail(merge, event);
        return TRUE;
    }
    if (event->type == EVENT_WINDOW && !merge->has_begun)
        merge->window = window_new(merge);
    if (merge->window && window_take(merge->window, event))
        return TRUE;
    /* The recorder dates a loss at its start exactly, and it may sort before the first event. */
    if (!merge->has_begun && (event->type != EVENT_LOSS || event->loss.kind == LOSS_SCHEDULER)) {
        merge->has_begun = TRUE;
        merge->origin = event->time;
    }
    if (event->type == EVENT_LOSS)
        add_loss(merge, event);
    return event->type == EVENT_LOSS;
}

void merge_add(Merge *merge, const Event *event)
{
    gboolean is_ordinary = merge->has_begun && !merge->window && event->type != EVENT_BATCH &&
                           event->type != EVENT_LOSS;
    if (event->cpu > G_MAXINT16 || (!is_ordinary && intercept(merge, event)))
        return;
    gint64 time = MAX(event->time - merge->origin, 0);
    if (merge->has_ended && time > merge->now &&
        !(merge->was_killed && (event->type == EVENT_MARKER || event->type == EVENT_LEAVE)))
        return;
    merge->now = MAX(merge->now, time);
    merge->facts.cores = MAX(merge->facts.cores, (guint32)(event->cpu + 1));
    if (!needs_interpreting(merge, event) || (event = calls_take(merge->calls, event)))
        dispatch(merge, event, time);
}

void merge_finish(Merge *merge)
{
    merge->facts.duration = merge->now;
    if (merge->window)
        window_finish(merge->window);
    spans_finish(merge->spans);
    states_finish(merge->states);
}
