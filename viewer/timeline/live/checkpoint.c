#include "checkpoint.h"

#include "viewer/read/batch.h"
#include "viewer/timeline/merge/held-spans.h"
#include "viewer/timeline/merge/merge.h"

struct Checkpoint {
    Merge *merge;      /* of the scheduler's events. What it puts out is dropped. */
    GPtrArray *living; /* its Tasks, as of the last replay */
    guint listed;      /* how many of its Tasks that has seen */
    GHashTable *sites; /* by tid: where a thread that is off its core waits, as the trace has it */
    GHashTable *spans;
    Event counters; /* the last reading, if its time is not 0 */
};

static void drop_segment(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const Task *task,
                         G_GNUC_UNUSED Interval time, G_GNUC_UNUSED const Segment *segment)
{
}

Checkpoint *checkpoint_new(void)
{
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint = (Checkpoint){.merge = merge_new(&(MergeOutput){.segment = drop_segment}),
                               .living = g_ptr_array_new(),
                               .sites = g_hash_table_new(NULL, NULL),
                               .spans = held_spans_new()};
    return checkpoint;
}

void checkpoint_free(Checkpoint *checkpoint)
{
    merge_free(checkpoint->merge);
    g_ptr_array_unref(checkpoint->living);
    g_hash_table_unref(checkpoint->sites);
    g_hash_table_unref(checkpoint->spans);
    g_free(checkpoint);
}

static void set_site(Checkpoint *checkpoint, gint64 tid, gint64 site)
{
    if (site)
        g_hash_table_insert(checkpoint->sites, GINT_TO_POINTER(tid), GINT_TO_POINTER(site));
    else
        g_hash_table_remove(checkpoint->sites, GINT_TO_POINTER(tid));
}

static void add_marker(void *data, const Event *event)
{
    if (event->type == EVENT_LEAVE ||
        (event->type == EVENT_MARKER &&
         (marker_type_has_duration(event->marker.type) || event->marker.type == MARKER_FLOW)))
        held_spans_add(((Checkpoint *)data)->spans, event);
}

void checkpoint_add(Checkpoint *checkpoint, const Event *event)
{
    switch (event->type) {
    case EVENT_BATCH:
        batch_decode(event, checkpoint->merge->batches, add_marker, checkpoint);
        return;
    case EVENT_MARKER:
    case EVENT_LEAVE:
        add_marker(checkpoint, event);
        return;
    case EVENT_COUNTERS:
        checkpoint->counters = *event;
        return;
    case EVENT_WAIT:
        set_site(checkpoint, event->stack.tid, event->stack.site);
        return;
    case EVENT_LOOK:
    case EVENT_ESTIMATE:
        set_site(checkpoint, event->thread.tid, event->thread.site);
        break;
    case EVENT_SWITCH:
        set_site(checkpoint, event->sched_switch.next_tid, 0);
        break;
    case EVENT_RESUME:
        set_site(checkpoint, event->task.tid, 0);
        break;
    case EVENT_ARRIVE:
        set_site(checkpoint, event->thread.tid, 0);
        break;
    default:
        break;
    }
    merge_add(checkpoint->merge, event);
}

static void list_living(Checkpoint *checkpoint)
{
    GPtrArray *living = checkpoint->living, *all = checkpoint->merge->tasks.threads;
    for (; checkpoint->listed < all->len; checkpoint->listed++)
        g_ptr_array_add(living, all->pdata[checkpoint->listed]);
    guint kept = 0;
    for (guint i = 0; i < living->len; i++) {
        const Task *task = living->pdata[i];
        if (!task->has_ended)
            living->pdata[kept++] = living->pdata[i];
        else if (!tasks_find(&checkpoint->merge->tasks, task->tid))
            set_site(checkpoint, task->tid, 0);
    }
    g_ptr_array_set_size(living, (int)kept);
}

static void replay_process(const Merge *merge, const Process *process, Builder *builder,
                           gint64 time)
{
    if (process->role == ROLE_TRACER)
        builder_add(builder, &(Event){EVENT_TRACER, ANY_CPU, time, .task.pid = process->pid});
    if (process_knows_command(process) && process->command)
        builder_add(
            builder,
            &(Event){EVENT_COMMAND, ANY_CPU, time,
                     .command = {process->pid, process->parent_pid,
                                 string_pool_get(&merge->strings, process->command),
                                 string_pool_get(&merge->strings, process->short_command)}});
}

static void replay_thread(const Checkpoint *checkpoint, const Task *task, Builder *builder,
                          gint64 time)
{
    const Process *process = task->process;
    builder_add(builder,
                &(Event){process->role == ROLE_TARGET ? EVENT_MEMBER : EVENT_TASK, ANY_CPU, time,
                         .task = {.pid = process->pid,
                                  .tid = task->tid,
                                  .is_kernel_thread = process->role == ROLE_SYSTEM,
                                  .name = task->name,
                                  .process_name = process->name}});
    State state = task->segment.state;
    if (state == STATE_UNKNOWN || (process->role != ROLE_TARGET && state != STATE_EXECUTION))
        return;
    ThreadEvent seen = {.pid = process->pid,
                        .tid = task->tid,
                        .state = state == STATE_EXECUTION    ? SEEN_RUNNING
                                 : state == STATE_PREEMPTION ? SEEN_QUEUED
                                                             : SEEN_BLOCKED,
                        .cpu = task->segment.core,
                        .site = GPOINTER_TO_INT(
                            g_hash_table_lookup(checkpoint->sites, GINT_TO_POINTER(task->tid)))};
    EventType type = checkpoint->merge->facts.is_sampled ? EVENT_ESTIMATE : EVENT_LOOK;
    builder_add(builder, &(Event){type, ANY_CPU, time, .thread = seen});
}

/* A leave whose enter has not come by now never gets one, and a dead process leaves no span. */
static void replay_spans(Checkpoint *checkpoint, Builder *builder)
{
    const Merge *merge = checkpoint->merge;
    g_autoptr(GList) spans = held_spans_list(checkpoint->spans);
    for (const GList *link = spans; link; link = link->next) {
        const HeldSpan *span = link->data;
        const Process *process =
            tasks_find_process(&merge->tasks, (gint32)span->marker.pid, merge->now);
        if (span->is_leave || (process && process->living_threads == 0))
            g_hash_table_remove(checkpoint->spans, &span->marker.span_id);
        else
            builder_add(builder,
                        &(Event){EVENT_MARKER, ANY_CPU, span->time, .marker = span->marker});
    }
}

void checkpoint_replay(Checkpoint *checkpoint, Builder *builder, gint64 time)
{
    const Merge *merge = checkpoint->merge;
    list_living(checkpoint);
    if (checkpoint->counters.time)
        builder_add(builder, &checkpoint->counters);
    if (merge->tasks.has_target)
        builder_add(builder,
                    &(Event){EVENT_START, ANY_CPU, time, .task.pid = merge->tasks.awaited_root});
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < checkpoint->living->len; i++) {
        const Task *task = checkpoint->living->pdata[i];
        if (!task->process)
            continue;
        replay_thread(checkpoint, task, builder, time);
        if (g_hash_table_add(processes, task->process))
            replay_process(merge, task->process, builder, time);
    }
    replay_spans(checkpoint, builder);
}
