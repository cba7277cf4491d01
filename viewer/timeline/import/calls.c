#include "calls.h"

#include "descriptors.h"
#include "frames.h"
#include "namespaces.h"
#include "viewer/format/system-calls.h"
#include "viewer/timeline/merge/disks.h"
#include "viewer/timeline/states/causes.h"
#include "viewer/timeline/states/states.h"

/* The kernel's flags of a trace event, which perf keeps. */
enum { IN_HARD_INTERRUPT = 8, IN_SOFT_INTERRUPT = 16 };

typedef struct {
    CallEvent call; /* without a name outside a system call, and always without its path */
    Text opened;    /* the name of the descriptor that the call is to return */
    gboolean has_called, has_faulted;
    gint64 seen;        /* when the last of these changed */
    gboolean is_waking; /* its sched_waking has come, at `waking`, and no sched_wakeup yet */
    gint64 waking;
    NamedStack kernel, user; /* of the switch that takes it off its core */
} Caller;

typedef struct {
    int depth;
    WakeSource source; /* of the innermost interrupt */
} Interrupts;

struct Calls {
    Merge *merge;
    Descriptors *descriptors;
    Frames *frames;
    Namespaces *namespaces;
    GArray *callers, *cores;
    GHashTable *ids; /* of the objects and sites that it has defined, by a text */
    gboolean has_wakings, has_wakeups, has_queueings;
    Event corrected;
};

Calls *calls_new(Merge *merge)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){.merge = merge,
                     .descriptors = descriptors_new(merge),
                     .frames = frames_new(&merge->stacks),
                     .namespaces = namespaces_new(merge),
                     .callers = g_array_new(FALSE, TRUE, sizeof(Caller)),
                     .cores = g_array_new(FALSE, TRUE, sizeof(Interrupts)),
                     .ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return calls;
}

void calls_free(Calls *calls)
{
    descriptors_free(calls->descriptors);
    frames_free(calls->frames);
    namespaces_free(calls->namespaces);
    g_array_unref(calls->callers);
    g_array_unref(calls->cores);
    g_hash_table_unref(calls->ids);
    g_free(calls);
}

static void *slot_of(GArray *array, guint index)
{
    if (array->len <= index)
        g_array_set_size(array, index + 1);
    return array->data + (gsize)index * g_array_get_element_size(array);
}

static gint32 pid_of(const Task *task)
{
    return task->process ? task->process->pid : 0;
}

/* Each of perf's events has its process, but for the last of a thread that is being reaped. */
static void note_process(Calls *calls, gint64 tid, gint64 pid)
{
    if (tid > 0 && pid > 0)
        tasks_note_process(&calls->merge->tasks, (gint32)tid, (gint32)pid);
}

/* What is known of a thread's system call, which is nothing if its core has lost events since. */
static Caller *get_caller(Calls *calls, const Task *task, int cpu)
{
    Caller *caller = slot_of(calls->callers, task->number);
    Interval gap;
    if (gaps_find(&calls->merge->gaps, cpu,
                  (Interval){MAX(task->since, caller->seen), calls->merge->now}, &gap))
        *caller = (Caller){.kernel = caller->kernel, .user = caller->user};
    return caller;
}

static void add_interrupt(Calls *calls, const Event *event)
{
    Interrupts *interrupts = slot_of(calls->cores, event->cpu);
    *interrupts = (Interrupts){
        MAX(interrupts->depth + (event->type == EVENT_INTERRUPT ? 1 : -1), 0), event->stack.source};
}

static void add_call(Calls *calls, const Event *event)
{
    const CallEvent *call = &event->call;
    note_process(calls, call->tid, call->pid);
    const Task *task = call->tid ? tasks_find(&calls->merge->tasks, (gint32)call->tid)
                                 : states_occupant(calls->merge->states, event->cpu);
    if (!task)
        return;
    Caller *caller = get_caller(calls, task, event->cpu);
    caller->seen = calls->merge->now;
    if (event->type == EVENT_FAULT) {
        caller->has_faulted = TRUE;
        return;
    }
    if (!call->name && caller->call.name) {
        caller->call.result = call->result;
        descriptors_leave_call(calls->descriptors, pid_of(task), &caller->call, caller->opened);
    }
    Text opened = call->name ? descriptors_enter_call(calls->descriptors, pid_of(task), call) : 0;
    *caller = (Caller){*call, opened, .has_called = TRUE, .seen = caller->seen};
    caller->call.path = NULL;
}

/* Takes `key`. Returns the id that `definition` has, or gets now. An object may have a name. */
static guint32 define(Calls *calls, EventType type, char *key, DefinitionEvent definition)
{
    Sites *sites = &calls->merge->sites;
    definition.id = GPOINTER_TO_UINT(g_hash_table_lookup(calls->ids, key));
    if (!definition.id) {
        definition.id =
            (type == EVENT_SITE ? sites->site_definitions : sites->object_definitions)->len;
        sites_define(sites, type, &definition);
        if (type == EVENT_OBJECT && *definition.name)
            sites_define(sites, EVENT_OBJECT_NAME,
                         &(DefinitionEvent){.id = definition.id, .name = definition.name});
    }
    g_hash_table_replace(calls->ids, key, GUINT_TO_POINTER(definition.id));
    return definition.id;
}

static gboolean is_futex(const CallEvent *call)
{
    return system_call_takes(system_call_find(call->name), ARGUMENT_FUTEX);
}

/* The futex or the descriptor that a call is about, or 0. */
static guint32 find_object(Calls *calls, const Task *task, const CallEvent *call)
{
    gboolean futex = is_futex(call);
    if (!call->name || (!futex && call->fd < 0))
        return 0;
    Text text = futex ? 0 : descriptors_name(calls->descriptors, pid_of(task), call->fd);
    g_autofree char *name = g_strdup(string_pool_get(&calls->merge->strings, text));
    DefinitionEvent object = {.pid = pid_of(task),
                              .kind = futex ? OBJECT_FUTEX : OBJECT_DESCRIPTOR,
                              .address = futex ? call->address : call->fd,
                              .name = name};
    return define(calls, EVENT_OBJECT,
                  g_strdup_printf("%u %d %" G_GINT64_FORMAT " %u",
                                  task->process ? task->process->number : 0, (int)object.kind,
                                  object.address, text),
                  object);
}

/* As cvviz_site has it: a joined thread, a child, or whether there are descriptors to poll. */
static gint32 find_value(const CallEvent *call, const char *name)
{
    const SystemCall *known = system_call_find(name);
    if (system_call_takes(known, ARGUMENT_FUTEX_VALUE))
        return (gint32)system_call_joined_value((guint32)call->operation, (guint32)call->value);
    /* An event with named fields does not say whether waitid's id is that of a process. */
    if (system_call_takes(known, ARGUMENT_CHILD))
        return system_call_takes(known, ARGUMENT_ID_TYPE) ? 0 : MAX((gint32)call->value, 0);
    return !call->name || call->fd_count != 0;
}

/* No event ends a fault, so one counts only for an uninterruptible wait outside any system call. */
static const char *find_call_name(const Caller *caller, const SwitchEvent *event)
{
    if (caller->call.name)
        return caller->call.name;
    if (caller->kernel.stack)
        return caller->kernel.call;
    return caller->has_faulted && event->prev_state == TASK_STATE_UNINTERRUPTIBLE ? CALL_FAULT : "";
}

static guint32 find_site(Calls *calls, const Task *task, const Caller *caller, const char *name)
{
    const CallEvent *call = &caller->call;
    if (!*name && !caller->kernel.stack && !caller->user.stack)
        return 0;
    /* Only futex() has its timeout in every tracer's events. Any other call may have one. */
    gboolean is_untimed = call->timeout == 0 &&
                          system_call_takes(system_call_find(call->name), ARGUMENT_FUTEX_OPERATION);
    DefinitionEvent site = {.name = name,
                            .stack = caller->user.stack,
                            .kernel_stack = caller->kernel.stack,
                            .object = find_object(calls, task, call),
                            .operation = is_futex(call) ? call->operation : 0,
                            .value = find_value(call, name),
                            .flag = !is_untimed};
    char *key =
        g_strdup_printf("%s: %d %d %d %d %d %d", name, (int)site.stack, (int)site.kernel_stack,
                        (int)site.object, (int)site.operation, (int)site.value, (int)site.flag);
    return sites_resolve(&calls->merge->sites, define(calls, EVENT_SITE, key, site));
}

/* Sets the site of the thread that leaves, and returns the thread, or NULL. */
static Task *place_leaver(Calls *calls, int cpu, const SwitchEvent *event)
{
    Task *task = tasks_find(&calls->merge->tasks, (gint32)event->prev_tid);
    if (!task)
        return NULL;
    Caller *caller = get_caller(calls, task, cpu);
    if (event->stacks) {
        caller->kernel = frames_name_kernel_stack(calls->frames, event->stacks);
        caller->user = frames_name_user_stack(calls->frames, pid_of(task), event->stacks);
    }
    task->next_site = find_site(calls, task, caller, find_call_name(caller, event));
    return task;
}

static void add_switch(Calls *calls, int cpu, const SwitchEvent *event)
{
    *(Interrupts *)slot_of(calls->cores, cpu) = (Interrupts){0};
    note_process(calls, event->prev_tid, event->prev_pid);
    place_leaver(calls, cpu, event);
    Task *next = tasks_find(&calls->merge->tasks, (gint32)event->next_tid);
    if (next) {
        Caller *caller = slot_of(calls->callers, next->number);
        if (caller->is_waking || !calls->has_wakeups)
            states_wake_unseen(calls->merge->states, next, caller->is_waking ? caller->waking : -1);
        caller->is_waking = FALSE;
        caller->kernel = caller->user = (NamedStack){0};
        caller->has_faulted &= caller->has_called;
    }
}

/* The copy comes just before the switch or just after it. Then the wait is begun anew. */
static void add_switch_stacks(Calls *calls, int cpu, const SwitchEvent *event)
{
    const Task *occupant = states_occupant(calls->merge->states, cpu);
    gboolean is_late = (occupant ? occupant->tid : 0) == event->next_tid;
    Task *task = place_leaver(calls, cpu, event);
    if (!task)
        return;
    Segment *segment = &task->segment;
    if (!is_late || task->last_core != cpu || segment->cause == CAUSE_QUEUED ||
        segment->state == STATE_EXECUTION || segment->state == STATE_UNKNOWN) {
        task->next_site = 0;
        return;
    }
    if (segment->cause == CAUSE_UNKNOWN)
        segment->state = STATE_BLOCKED;
    causes_begin_wait(calls->merge, task);
}

static WakeSource find_source(Calls *calls, int cpu, const Task *waker, const Task *woken,
                              gint64 flags)
{
    const Interrupts *interrupts = slot_of(calls->cores, cpu);
    const Caller *caller = waker ? slot_of(calls->callers, waker->number) : NULL;
    /* The local timer has no event of its own. A thread outside the kernel wakes nobody, though. */
    gboolean is_bystander = !caller || (caller->has_called && !caller->call.name);
    if (woken->segment.state == STATE_SLEEP &&
        !sites_is_stop(&calls->merge->sites, woken->segment.site))
        return WAKE_BY_TIMER;
    if (interrupts->depth > 0)
        return interrupts->source;
    return is_bystander || (flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT)) ? WAKE_BY_INTERRUPT
                                                                             : WAKE_BY_THREAD;
}

static void add_waking(Calls *calls, int cpu, gint64 tid, gint64 flags)
{
    const Task *woken = tasks_find(&calls->merge->tasks, (gint32)tid);
    if (!woken)
        return;
    Caller *caller = slot_of(calls->callers, woken->number);
    caller->is_waking = TRUE;
    caller->waking = calls->merge->now;
    const Task *waker = states_occupant(calls->merge->states, cpu);
    WakeSource source = find_source(calls, cpu, waker, woken, flags);
    causes_add_waking(calls->merge,
                      &(StackEvent){.tid = tid,
                                    .waker_tid = source == WAKE_BY_THREAD ? waker->tid : 0,
                                    .source = source});
}

static void add_wakeup(Calls *calls, int cpu, const TaskEvent *event)
{
    /* Before sched_waking existed, sched_wakeup fired on the waker's core. */
    if (!calls->has_wakings)
        add_waking(calls, cpu, event->tid, event->flags);
    calls->has_wakeups = TRUE;
    const Task *woken = tasks_find(&calls->merge->tasks, (gint32)event->tid);
    if (woken)
        ((Caller *)slot_of(calls->callers, woken->number))->is_waking = FALSE;
}

/*
 * A request is for the file of the system call that queues it. With no events of queueing, that is
 * the call that issues it.
 */
static void add_request(Calls *calls, const Event *event)
{
    const Task *task = states_occupant(calls->merge->states, event->cpu);
    calls->has_queueings |= event->type == EVENT_BIO_QUEUE;
    if (!task || (event->type != EVENT_BIO_QUEUE && calls->has_queueings) ||
        ((Interrupts *)slot_of(calls->cores, event->cpu))->depth > 0)
        return;
    BlockEvent transfer = event->block;
    transfer.object = find_object(calls, task, &get_caller(calls, task, event->cpu)->call);
    if (!transfer.object)
        return;
    disks_add(calls->merge->disks, EVENT_BIO_QUEUE, &transfer);
    disks_add(calls->merge->disks, EVENT_TRANSFER, &transfer);
}

static const Event *take_fork(Calls *calls, const Event *event)
{
    const ForkEvent *fork = &event->fork;
    namespaces_note_birth(calls->namespaces, fork->child_tid, fork->inner_tid);
    descriptors_note_fork(calls->descriptors, fork);
    frames_note_fork(calls->frames, fork);
    if (fork->child_pid)
        return event;
    /* perf does not say whether the child is a process. The child's own events will. */
    Tasks *tasks = &calls->merge->tasks;
    note_process(calls, fork->parent_tid, fork->parent_pid);
    tasks_get(tasks, (gint32)fork->child_tid)->parent =
        task_reference(tasks_find(tasks, (gint32)fork->parent_tid));
    return NULL;
}

static const Event *take_marker(Calls *calls, const Event *event)
{
    const Task *task =
        namespaces_find_writer(calls->namespaces, event->cpu, event->marker.pid, event->marker.tid);
    if (!task || !task->process)
        return event;
    calls->corrected = *event;
    calls->corrected.marker.pid = task->process->pid;
    calls->corrected.marker.tid = task->tid;
    return &calls->corrected;
}

static void add_mapping(Calls *calls, int cpu, const MappingEvent *event)
{
    const Task *task = namespaces_find_writer(calls->namespaces, cpu, event->pid, event->tid);
    gint32 pid = task ? pid_of(task) : (gint32)event->pid;
    if (pid)
        frames_note_mapping(calls->frames, pid, event);
}

/* The events that mean something only on their core. Returns whether the event needs no more. */
static gboolean take_on_core(Calls *calls, const Event *event)
{
    switch (event->type) {
    case EVENT_SWITCH:
        add_switch(calls, event->cpu, &event->sched_switch);
        return FALSE;
    case EVENT_SWITCH_STACKS:
        add_switch_stacks(calls, event->cpu, &event->sched_switch);
        return TRUE;
    case EVENT_WAKEUP:
        add_wakeup(calls, event->cpu, &event->task);
        return FALSE;
    case EVENT_WAKING:
        calls->has_wakings = TRUE;
        add_waking(calls, event->cpu, event->stack.tid, event->stack.flags);
        return TRUE;
    case EVENT_CALL:
    case EVENT_FAULT:
        add_call(calls, event);
        return TRUE;
    case EVENT_INTERRUPT:
    case EVENT_INTERRUPT_END:
        add_interrupt(calls, event);
        return TRUE;
    case EVENT_BIO_QUEUE:
    case EVENT_REQUEST_ISSUE:
        add_request(calls, event);
        return FALSE;
    default:
        return FALSE;
    }
}

const Event *calls_take(Calls *calls, const Event *event)
{
    switch (event->type) {
    case EVENT_MARKER:
    case EVENT_LEAVE:
        return take_marker(calls, event);
    case EVENT_FORK:
        return take_fork(calls, event);
    case EVENT_EXEC:
        descriptors_note_exec(calls->descriptors, (gint32)event->task.tid);
        frames_note_exec(calls->frames, (gint32)event->task.tid);
        return event;
    case EVENT_TASK:
        descriptors_note_table(calls->descriptors, &event->task);
        namespaces_note_id(calls->namespaces, event->task.tid, event->task.inner_tid);
        return event;
    case EVENT_INNER_ID:
        namespaces_note_id(calls->namespaces, event->task.tid, event->task.inner_tid);
        return NULL;
    case EVENT_DESCRIPTOR:
        descriptors_note_open_file(calls->descriptors, &event->descriptor);
        return NULL;
    case EVENT_MAPPING:
        add_mapping(calls, event->cpu, &event->mapping);
        return NULL;
    default:
        if (event->cpu < 0)
            return event->type == EVENT_WAKING ? NULL : event;
        return take_on_core(calls, event) ? NULL : event;
    }
}
