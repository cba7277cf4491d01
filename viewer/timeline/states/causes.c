#include "causes.h"

static void note_stack(Merge *merge, Task *task, guint32 stack)
{
    if (!task->start_function && stack != task->last_stack)
        task->start_function = stacks_find_start(&merge->stacks, stack, task_leads_process(task));
    task->last_stack = stack;
}

void causes_begin_wait(Merge *merge, Task *task)
{
    Segment *segment = &task->segment;
    guint32 number = task->next_site;
    task->next_site = 0;
    if (!number)
        return;
    const WaitSite *site = sites_get(&merge->sites, number);
    segment->stack = site->stack;
    if (segment->site && sites_is_stop(&merge->sites, segment->site)) {
        segment->state = STATE_SLEEP;
    } else if (segment->state == STATE_BLOCKED) {
        segment->state = site->state;
        segment->site = number;
    } else if (site->is_yield) {
        *segment = (Segment){STATE_SLEEP, .cause = CAUSE_YIELDED, .core = -1, .site = number,
                             .stack = site->stack};
    }
}

void causes_begin_stop(Merge *merge, Task *task, const char *call)
{
    task->segment.state = STATE_SLEEP;
    task->segment.site = sites_add_stop(&merge->sites, call, task->segment.stack);
}

void causes_add_wait(Merge *merge, const StackEvent *event)
{
    Task *task = tasks_find(&merge->tasks, (gint32)event->tid);
    if (!task)
        return;
    task->next_site = sites_resolve(&merge->sites, event->site);
    note_stack(merge, task, sites_get(&merge->sites, task->next_site)->stack);
    if (task->segment.state == STATE_EXECUTION)
        return;
    if (task->segment.cause == CAUSE_QUEUED || task->segment.stack)
        task->next_site = 0;
    causes_begin_wait(merge, task);
}

void causes_add_waking(Merge *merge, const StackEvent *event)
{
    static const Cause causes[] = {[WAKE_BY_THREAD] = CAUSE_THREAD,
                                   [WAKE_BY_TIMER] = CAUSE_TIMER,
                                   [WAKE_BY_DEVICE] = CAUSE_DEVICE,
                                   [WAKE_BY_INTERRUPT] = CAUSE_INTERRUPT};
    Task *task = tasks_find(&merge->tasks, (gint32)event->tid);
    const Task *waker = tasks_find(&merge->tasks, (gint32)event->waker_tid);
    if (!task || (guint64)event->source >= G_N_ELEMENTS(causes))
        return;
    task->wake.cause = causes[event->source];
    task->wake.waker = task_reference(waker);
}

void causes_add_waker_stack(Merge *merge, const StackEvent *event)
{
    Task *task = tasks_find(&merge->tasks, (gint32)event->tid);
    Task *waker = tasks_find(&merge->tasks, (gint32)event->waker_tid);
    if (!task || !waker)
        return;
    task->wake.stack = stacks_resolve(&merge->stacks, event->stack);
    task->wake.stack_of = task_reference(waker);
    note_stack(merge, waker, task->wake.stack);
}

/* A thread ends a join by ending, when it has no stack left. One that sends a signal has one. */
static void complete_join(Merge *merge, Task *task)
{
    Segment *segment = &task->segment;
    const Task *waker = merge->tasks.threads->pdata[segment->other - 1];
    if (waker->process == task->process && !segment->other_stack)
        segment->site = sites_complete_join(&merge->sites, segment->site, waker->tid);
}

void causes_end_wait(Merge *merge, Task *task)
{
    task->segment.cause = task->wake.cause;
    task->segment.other = task->wake.waker;
    task->segment.other_stack = task->wake.stack_of == task->wake.waker ? task->wake.stack : 0;
    if (task->segment.other && sites_is_open_join(&merge->sites, task->segment.site))
        complete_join(merge, task);
}

void causes_add_sample(Merge *merge, const StackEvent *event)
{
    Task *task = tasks_find(&merge->tasks, (gint32)event->tid);
    if (!task)
        return;
    Sample sample = {merge->now, task->number, stacks_resolve(&merge->stacks, event->stack)};
    note_stack(merge, task, sample.stack);
    if (task->segment.state == STATE_EXECUTION && !task->segment.stack)
        task->segment.stack = sample.stack;
    if (merge->output.sample)
        merge->output.sample(merge->output.data, &sample);
}

void causes_add_owner(Merge *merge, const OwnerEvent *event)
{
    Task *task = tasks_find(&merge->tasks, (gint32)event->tid);
    if (!task || task->segment.state != STATE_SYNCHRONIZATION)
        return;
    if (event->mutex_owner && sites_is_open_join(&merge->sites, task->segment.site)) {
        task->segment.site =
            sites_complete_join(&merge->sites, task->segment.site, (gint32)event->mutex_owner);
        return;
    }
    LockKind kind = sites_object(&merge->sites, task->segment.site)->kind;
    gint64 tid = kind == LOCK_MUTEX    ? event->mutex_owner
                 : kind == LOCK_RWLOCK ? event->rwlock_writer
                                       : 0;
    const Task *owner = tid ? tasks_find(&merge->tasks, (gint32)tid) : NULL;
    if (owner) {
        task->segment.cause = CAUSE_HELD;
        task->segment.other = task_reference(owner);
    }
}
