#include "calls.h"

#include "causes.h"
#include "states.h"

/* The kernel's flags of a trace event, which perf keeps. */
enum { IN_HARD_INTERRUPT = 8, IN_SOFT_INTERRUPT = 16 };

typedef struct {
    CallEvent call; /* without a name outside a system call */
    gboolean has_called, has_faulted;
    gint64 seen; /* when the last of these changed */
} Caller;

typedef struct {
    int depth;
    WakeSource source; /* of the innermost interrupt */
} Interrupts;

struct Calls {
    Merge *merge;
    GArray *callers, *cores;
    GHashTable *ids; /* of the objects and sites that it has defined, by a text */
    gboolean has_wakings;
};

Calls *calls_new(Merge *merge)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){merge, g_array_new(FALSE, TRUE, sizeof(Caller)),
                     g_array_new(FALSE, TRUE, sizeof(Interrupts)),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), FALSE};
    return calls;
}

void calls_free(Calls *calls)
{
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

void calls_add(Calls *calls, const Event *event)
{
    if (event->cpu < 0)
        return;
    Interrupts *interrupts = slot_of(calls->cores, event->cpu);
    if (event->type == EVENT_INTERRUPT || event->type == EVENT_INTERRUPT_END) {
        *interrupts =
            (Interrupts){MAX(interrupts->depth + (event->type == EVENT_INTERRUPT ? 1 : -1), 0),
                         event->stack.source};
        return;
    }
    const Task *task = states_occupant(calls->merge->states, event->cpu);
    if (!task)
        return;
    Caller *caller = slot_of(calls->callers, task->number);
    if (event->type == EVENT_FAULT)
        caller->has_faulted = TRUE;
    else
        *caller = (Caller){event->call, TRUE, FALSE, 0};
    caller->seen = calls->merge->now;
}

/* Takes `key`. Returns the id that `definition` has, or gets now. */
static guint32 define(Calls *calls, EventType type, char *key, DefinitionEvent definition)
{
    Sites *sites = &calls->merge->sites;
    definition.id = GPOINTER_TO_UINT(g_hash_table_lookup(calls->ids, key));
    if (!definition.id) {
        definition.id =
            (type == EVENT_SITE ? sites->site_definitions : sites->object_definitions)->len;
        sites_define(sites, type, &definition);
    }
    g_hash_table_replace(calls->ids, key, GUINT_TO_POINTER(definition.id));
    return definition.id;
}

static guint32 find_site(Calls *calls, const Task *task, const CallEvent *call)
{
    gboolean is_futex = g_str_equal(call->name, "futex");
    DefinitionEvent object = {.pid = task->process ? task->process->pid : 0,
                              .kind = is_futex ? OBJECT_FUTEX : OBJECT_DESCRIPTOR,
                              .address = is_futex ? call->address : call->fd};
    DefinitionEvent site = {.name = call->name,
                            .operation = is_futex ? call->operation : 0,
                            .flag = !is_futex || call->timeout != 0};
    if (is_futex || call->fd >= 0)
        site.object = define(calls, EVENT_OBJECT,
                             g_strdup_printf("%d %d %" G_GINT64_FORMAT, (int)object.pid,
                                             (int)object.kind, object.address),
                             object);
    char *key = g_strdup_printf("%s %d %d %d", call->name, (int)site.object, (int)site.operation,
                                (int)site.flag);
    return sites_resolve(&calls->merge->sites, define(calls, EVENT_SITE, key, site));
}

/* No event ends a fault, so one counts only for an uninterruptible wait outside any system call. */
void calls_note_switch(Calls *calls, int cpu, const SwitchEvent *event)
{
    if (cpu >= 0)
        *(Interrupts *)slot_of(calls->cores, cpu) = (Interrupts){0};
    Task *task = tasks_find(&calls->merge->tasks, (gint32)event->prev_tid);
    if (!task)
        return;
    Caller *caller = slot_of(calls->callers, task->number);
    Interval gap;
    if (gaps_find(&calls->merge->gaps, cpu,
                  (Interval){MAX(task->since, caller->seen), calls->merge->now}, &gap))
        *caller = (Caller){0};
    if (caller->call.name)
        task->next_site = find_site(calls, task, &caller->call);
    else if (caller->has_faulted && event->prev_state == TASK_STATE_UNINTERRUPTIBLE)
        task->next_site = find_site(calls, task, &(CallEvent){.name = "page fault", .fd = -1});
    caller->has_faulted &= caller->has_called;
}

static WakeSource find_source(Calls *calls, int cpu, const Task *waker, const Task *woken,
                              gint64 flags)
{
    const Interrupts *interrupts = slot_of(calls->cores, cpu);
    const Caller *caller = waker ? slot_of(calls->callers, waker->number) : NULL;
    /* The local timer has no event of its own. A thread outside the kernel wakes nobody, though. */
    gboolean is_bystander = !caller || (caller->has_called && !caller->call.name);
    if (woken->segment.state == STATE_SLEEP)
        return WAKE_BY_TIMER;
    if (interrupts->depth > 0)
        return interrupts->source;
    return is_bystander || (flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT)) ? WAKE_BY_INTERRUPT
                                                                             : WAKE_BY_THREAD;
}

static void add_waking(Calls *calls, int cpu, gint64 tid, gint64 flags)
{
    const Task *woken = tasks_find(&calls->merge->tasks, (gint32)tid);
    if (!woken || cpu < 0)
        return;
    const Task *waker = states_occupant(calls->merge->states, cpu);
    WakeSource source = find_source(calls, cpu, waker, woken, flags);
    causes_add_waking(calls->merge,
                      &(StackEvent){.tid = tid,
                                    .waker_tid = source == WAKE_BY_THREAD ? waker->tid : 0,
                                    .source = source});
}

void calls_note_waking(Calls *calls, int cpu, const StackEvent *event)
{
    calls->has_wakings = TRUE;
    add_waking(calls, cpu, event->tid, event->flags);
}

/* Before sched_waking existed, sched_wakeup fired on the waker's core. */
void calls_note_wakeup(Calls *calls, int cpu, const TaskEvent *event)
{
    if (!calls->has_wakings)
        add_waking(calls, cpu, event->tid, event->flags);
}
