/*
 * An event says what state its thread was in just before: one that leaves a core was executing, one
 * that gets a core was runnable, one that is woken was blocked. That is checked against the state
 * that we believed. Where events were lost, the believed state holds up to the gap, the gap is
 * unknown, and the state that the event proves holds after it. Where the two disagree with no loss
 * reported, the whole segment is unknown.
 */
#include "states.h"

#include <string.h>

#include "causes.h"
#include "viewer/format/stops.h"

typedef struct {
    gboolean has_switched;
    Task *occupant; /* NULL: idle */
} Core;

struct States {
    Merge *merge;
    GArray *cores;
    gboolean has_arrivals; /* then only the threads that perf may not follow are estimated */
};

States *states_new(Merge *merge)
{
    States *states = g_new0(States, 1);
    states->merge = merge;
    states->cores = g_array_new(FALSE, TRUE, sizeof(Core));
    return states;
}

void states_free(States *states)
{
    g_array_unref(states->cores);
    g_free(states);
}

/* What an event shows of the segment that it ends. */
typedef struct {
    guint8 state, flags;
    gint16 core;
} Proof;

static Proof was_off_core(State state)
{
    return (Proof){.state = state, .core = -1};
}

static Segment plain(State state)
{
    return (Segment){.state = state, .core = -1};
}

/* In place: to copy a segment whose members were just set, the processor waits for each store. */
static void begin_segment(Task *task, State state, Cause cause, int core)
{
    memset(&task->segment, 0, sizeof task->segment);
    task->segment.state = state;
    task->segment.cause = cause;
    task->segment.core = (gint16)core;
}

static void begin_running(Task *task, int core)
{
    begin_segment(task, STATE_EXECUTION, CAUSE_UNKNOWN, core);
}

/* An empty segment matters only for what its flags count. */
static inline void put_out(const States *states, Task *task, const Segment *segment, gint64 end)
{
    const MergeOutput *output = &states->merge->output;
    if (end > task->since || segment->flags)
        output->segment(output->data, task, (Interval){task->since, end}, segment);
    task->since = end;
}

static void put_out_unknown(const States *states, Task *task, gint64 end)
{
    Segment unknown = plain(STATE_UNKNOWN);
    put_out(states, task, &unknown, end);
}

/*
 * A running thread leaves its core only by an event there. Any core could take any other thread, or
 * one that may have left its own.
 */
static inline gboolean find_gap(const States *states, const Task *task, Interval *gap)
{
    const Merge *merge = states->merge;
    int core = task->is_unproved ? ANY_CPU : task->segment.core;
    return gaps_reach_past(&merge->gaps, task->since) &&
           gaps_find(&merge->gaps, core, (Interval){task->since, merge->now}, gap) &&
           gaps_find(&merge->gaps, ANY_CPU, (Interval){gap->from, merge->now}, gap);
}

/* When the last loss on a core, or on ANY_CPU, ended; or 0. */
static gint64 complete_since(const States *states, int cpu)
{
    Interval gap;
    return gaps_find(&states->merge->gaps, cpu, (Interval){0, states->merge->now}, &gap) ? gap.to
                                                                                         : 0;
}

static gboolean agrees(const Segment *believed, Proof proved)
{
    return proved.state == STATE_UNKNOWN || believed->core == proved.core;
}

G_GNUC_NO_INLINE static void close_doubtful_segment(const States *states, Task *task, Proof proved)
{
    gint64 now = states->merge->now;
    Interval gap;
    gboolean has_gap = find_gap(states, task, &gap);
    if (task->is_unproved && has_gap) {
        task->segment = plain(STATE_UNKNOWN);
        gap.from = task->since;
    } else if (task->is_unproved && proved.state != STATE_UNKNOWN) {
        task->segment.state = proved.state;
        task->segment.core = proved.core;
    }
    task->is_unproved = FALSE;
    Segment believed = task->segment;
    if (has_gap) {
        /* The wake-up that we saw may have ended a later wait. */
        if (state_is_wait(believed.state) && believed.cause != CAUSE_YIELDED)
            believed.cause = believed.other = believed.other_stack = 0;
        put_out(states, task, &believed, gap.from);
        put_out_unknown(states, task, proved.state == STATE_UNKNOWN ? now : gap.to);
        put_out(states, task, &(Segment){proved.state, proved.flags, .core = proved.core}, now);
        return;
    }
    if (!agrees(&believed, proved)) {
        guint8 flags = believed.flags;
        believed = plain(STATE_UNKNOWN);
        believed.flags = flags;
    }
    believed.flags |= proved.flags;
    put_out(states, task, &believed, now);
}

/* Ends the segment in progress, which the caller replaces. `proved` has the flags for its end. */
static inline void close_segment(const States *states, Task *task, Proof proved)
{
    if (task->is_unproved || gaps_reach_past(&states->merge->gaps, task->since) ||
        !agrees(&task->segment, proved)) {
        close_doubtful_segment(states, task, proved);
        return;
    }
    task->segment.flags |= proved.flags;
    put_out(states, task, &task->segment, states->merge->now);
}

static inline Task *get_scheduled(States *states, gint64 tid, const char *name, gint64 start)
{
    Task *task = tasks_get(&states->merge->tasks, (gint32)tid);
    if (!task->has_started)
        tasks_start(&states->merge->tasks, task, start);
    if (name && *name)
        task_rename(task, name);
    task->is_scheduled = TRUE;
    return task;
}

/* Its switch-out is missing, so nothing says when it left the core. */
static void lose_track(const States *states, Task *task)
{
    Interval gap;
    if (find_gap(states, task, &gap))
        put_out(states, task, &task->segment, gap.from);
    task->segment = plain(STATE_UNKNOWN);
}

static void switch_out(States *states, Task *task, int cpu, gint64 kernel_state)
{
    gboolean is_runnable = kernel_state == 0 || kernel_state == TASK_STATE_PREEMPTED;
    guint8 flags = SEGMENT_SWITCHED_OUT | (is_runnable ? SEGMENT_PREEMPTED : 0);
    close_segment(states, task, (Proof){STATE_EXECUTION, flags, (gint16)cpu});
    begin_segment(task, is_runnable ? STATE_PREEMPTION : STATE_BLOCKED,
                  is_runnable ? CAUSE_DISPLACED : CAUSE_UNKNOWN, -1);
    causes_begin_wait(states->merge, task);
    if (kernel_state == TASK_STATE_STOPPED || kernel_state == TASK_STATE_TRACED)
        causes_begin_stop(states->merge, task,
                          kernel_state == TASK_STATE_STOPPED ? CALL_STOPPED_BY_SIGNAL
                                                             : CALL_STOPPED_BY_DEBUGGER);
    task->last_core = cpu;
    if (kernel_state == TASK_STATE_DEAD || kernel_state == TASK_STATE_ZOMBIE)
        task_end(task, states->merge->now);
}

static void switch_in(States *states, Task *task, int cpu)
{
    close_segment(states, task, was_off_core(STATE_PREEMPTION));
    begin_running(task, cpu);
    task->next_site = 0;
    if (task->last_core >= 0 && task->last_core != cpu)
        task->segment.flags = SEGMENT_MIGRATED;
    task->last_core = cpu;
}

/*
 * Early in exec, a thread and its leader exchange ids, and either shows by its new one before the
 * exec event. This does that for `heir`, if the leader has exited. The leader is still listed by
 * its own id.
 */
static void succeed_leader(Tasks *tasks, Task *heir)
{
    Task *leader = heir && heir->process ? id_map_get(&tasks->by_tid, heir->process->pid) : NULL;
    if (!leader || leader == heir || heir->is_exiting || !(leader->has_ended || leader->is_exiting))
        return;
    gint32 former = heir->tid;
    tasks_change_tid(tasks, heir, heir->process->pid);
    if (!leader->has_ended)
        id_map_set(&tasks->by_tid, former, leader);
}

/* The thread on a core has shown by `tid`. */
static void follow_changed_tid(States *states, Task *occupant, gint32 tid)
{
    Tasks *tasks = &states->merge->tasks;
    if (!occupant || occupant->tid == tid || !occupant->process)
        return;
    if (occupant->process->pid == tid) {
        succeed_leader(tasks, occupant);
    } else if (occupant->is_exiting) {
        Task *named = tasks_find(tasks, tid);
        if (named && named->process == occupant->process)
            succeed_leader(tasks, named);
    }
}

/* A thread that seems to come to a second core is its exiting leader, by the thread's former id. */
static void follow_changed_comer(States *states, int cpu, gint32 tid)
{
    Tasks *tasks = &states->merge->tasks;
    Task *named = tasks_find(tasks, tid);
    if (!named || named->segment.state != STATE_EXECUTION || named->segment.core == cpu ||
        !named->process)
        return;
    const Task *leader = tasks_find(tasks, named->process->pid);
    if (leader && leader->is_exiting)
        succeed_leader(tasks, named);
}

static Task *find_leaver(States *states, const Core *core, int cpu, const SwitchEvent *event)
{
    if (event->prev_tid == 0)
        return NULL;
    follow_changed_tid(states, core->occupant, (gint32)event->prev_tid);

    /* Before a core's first switch, its thread has had it since the start or a loss. */
    Tasks *tasks = &states->merge->tasks;
    gboolean from_start =
        !core->has_switched && !tasks_get(tasks, (gint32)event->prev_tid)->is_scheduled;
    Task *task = get_scheduled(states, event->prev_tid, event->prev_name,
                               from_start ? complete_since(states, cpu) : states->merge->now);
    if (from_start) {
        /* Its markers may have shown it before. */
        task->start = task->since = MIN(task->start, complete_since(states, cpu));
        put_out_unknown(states, task, complete_since(states, cpu));
        begin_running(task, cpu);
    }
    return task;
}

static Core *get_core(States *states, int cpu)
{
    if (states->cores->len <= (guint)cpu)
        g_array_set_size(states->cores, cpu + 1);
    return &g_array_index(states->cores, Core, cpu);
}

/* `leaver` is the thread that is known to leave the core now, or NULL. */
static void vacate(const States *states, Core *core, int cpu, const Task *leaver)
{
    Task *occupant = core->occupant;
    if (occupant && occupant != leaver && !occupant->has_ended && occupant->segment.core == cpu)
        lose_track(states, occupant);
    *core = (Core){.has_switched = TRUE};
}

void states_switch(States *states, int cpu, const SwitchEvent *event)
{
    if (cpu < 0)
        return;
    states->merge->facts.has_scheduler = states->merge->facts.sees_others = TRUE;
    Core *core = get_core(states, cpu);
    Task *leaver = find_leaver(states, core, cpu, event);
    vacate(states, core, cpu, leaver);
    if (leaver)
        switch_out(states, leaver, cpu, event->prev_state);
    if (event->next_tid != 0) {
        follow_changed_comer(states, cpu, (gint32)event->next_tid);
        core->occupant =
            get_scheduled(states, event->next_tid, event->next_name, states->merge->now);
        switch_in(states, core->occupant, cpu);
        if (leaver && leaver->segment.cause == CAUSE_DISPLACED)
            leaver->segment.other = task_reference(core->occupant);
    }
}

void states_resume(States *states, int cpu, const TaskEvent *event)
{
    if (cpu < 0)
        return;
    Core *core = get_core(states, cpu);
    vacate(states, core, cpu, NULL);
    core->occupant = get_scheduled(states, event->tid, NULL, states->merge->now);
    switch_in(states, core->occupant, cpu);
}

/* The recorder's estimates are for the wait that ends now: where it was, and when it was woken. */
static void add_estimates(const States *states, Task *task, const ThreadEvent *event)
{
    if (event->site && !task->segment.site) {
        causes_add_wait(states->merge, &(StackEvent){.tid = event->tid, .site = event->site});
        task->segment.is_estimate = TRUE;
    }
    if (event->queued_ns <= 0)
        return;
    task->segment.is_estimate = TRUE;
    put_out(states, task, &task->segment, MAX(states->merge->now - event->queued_ns, task->since));
    task->segment = (Segment){STATE_PREEMPTION, .cause = CAUSE_QUEUED, .is_estimate = TRUE,
                              .core = -1, .stack = task->segment.stack};
}

void states_arrive(States *states, int cpu, const ThreadEvent *event)
{
    states->merge->facts.has_scheduler = states->has_arrivals = TRUE;
    states->merge->facts.is_sampled = FALSE;
    Task *task = get_scheduled(states, event->tid, NULL, states->merge->now);
    Interval gap;
    /* No wake-up is seen, so after a loss the thread may have been blocked as well as runnable. */
    if (find_gap(states, task, &gap)) {
        close_segment(states, task, was_off_core(STATE_UNKNOWN));
        task->segment = plain(STATE_UNKNOWN);
    } else if (state_is_wait(task->segment.state)) {
        add_estimates(states, task, event);
    }
    states_resume(states, cpu, &(TaskEvent){.tid = event->tid});
}

void states_depart(States *states, int cpu, const ThreadEvent *event)
{
    if (cpu < 0)
        return;
    Task *task = get_scheduled(states, event->tid, NULL, states->merge->now);
    vacate(states, get_core(states, cpu), cpu, task);
    switch_out(states, task, cpu, event->state);
}

static void begin_seen(States *states, Task *task, const ThreadEvent *event)
{
    Facts *facts = &states->merge->facts;
    facts->has_scheduler = TRUE;
    task->segment = plain(event->state == SEEN_BLOCKED ? STATE_BLOCKED : STATE_PREEMPTION);
    if (event->state == SEEN_RUNNING && event->cpu >= 0 && event->cpu < G_MAXINT16) {
        begin_running(task, (int)event->cpu);
        facts->cores = MAX(facts->cores, (guint32)event->cpu + 1);
    }
}

static void add_seen_site(const States *states, const ThreadEvent *event)
{
    if (event->site)
        causes_add_wait(states->merge, &(StackEvent){.tid = event->tid, .site = event->site});
}

/* cgroup v1 freezes and thaws a sleeping thread without waking it, so only a look can tell. */
static void follow_freezer(const States *states, Task *task, const ThreadEvent *event)
{
    Sites *sites = &states->merge->sites;
    if (!event->site || !task->segment.site || task->segment.cause != CAUSE_UNKNOWN ||
        sites_is_stop(sites, sites_resolve(sites, event->site)) ==
            sites_is_stop(sites, task->segment.site))
        return;
    close_segment(states, task, was_off_core(STATE_UNKNOWN));
    task->segment = plain(STATE_BLOCKED);
}

/* A thread that has had no event yet has been in this state since the start, or since a loss. */
void states_look(States *states, const ThreadEvent *event)
{
    Tasks *tasks = &states->merge->tasks;
    if (tasks_has_ended(tasks, (gint32)event->tid))
        return;
    if (!tasks_get(tasks, (gint32)event->tid)->is_scheduled) {
        Task *task = get_scheduled(states, event->tid, NULL, 0);
        put_out_unknown(states, task, MAX(complete_since(states, ANY_CPU), task->since));
        begin_seen(states, task, event);
        task->is_unproved = event->state != SEEN_BLOCKED;
    }
    follow_freezer(states, tasks_get(tasks, (gint32)event->tid), event);
    add_seen_site(states, event);
}

/* Each chunk of a ring says again where a blocked thread waits. */
static gboolean is_repeated(const States *states, const Task *task, const ThreadEvent *event)
{
    Sites *sites = &states->merge->sites;
    if (event->state != SEEN_BLOCKED || !state_is_wait(task->segment.state))
        return FALSE;
    guint32 site = sites_resolve(sites, event->site);
    return memcmp(sites_get(sites, site), sites_get(sites, task->segment.site), sizeof(WaitSite)) ==
           0;
}

void states_estimate(States *states, const ThreadEvent *event)
{
    Merge *merge = states->merge;
    Task *task = get_scheduled(states, event->tid, NULL, merge->now);
    tasks_note_process(&merge->tasks, task->tid, (gint32)event->pid);
    merge->facts.is_sampled = !states->has_arrivals;
    if (is_repeated(states, task, event))
        return;
    put_out(states, task, &task->segment, merge->now);
    if (event->state == SEEN_ENDED) {
        task_end(task, merge->now);
        return;
    }
    begin_seen(states, task, event);
    add_seen_site(states, event);
    task->segment.is_estimate = TRUE;
}

void states_wake(States *states, const TaskEvent *event)
{
    if (event->tid == 0)
        return;
    Task *task = get_scheduled(states, event->tid, event->name, states->merge->now);

    /* A thread that was about to block can be woken while it is still runnable. */
    Interval gap;
    State state = task->segment.state;
    gboolean is_runnable = state == STATE_EXECUTION || state == STATE_PREEMPTION ||
                           task->segment.cause == CAUSE_YIELDED;
    if (!is_runnable)
        causes_end_wait(states->merge, task);
    memset(&task->wake, 0, sizeof task->wake);
    gboolean has_gap = find_gap(states, task, &gap);
    if (is_runnable && !has_gap)
        return;
    guint32 stack = has_gap ? 0 : task->segment.stack;
    close_segment(states, task, was_off_core(STATE_BLOCKED));
    begin_segment(task, STATE_PREEMPTION, CAUSE_QUEUED, -1);
    task->segment.stack = stack;
}

void states_wake_unseen(States *states, Task *task, gint64 waking)
{
    Interval gap;
    if (find_gap(states, task, &gap)) {
        close_segment(states, task, was_off_core(STATE_UNKNOWN));
        task->segment = plain(STATE_UNKNOWN);
    } else if (waking >= 0 && state_is_wait(task->segment.state) &&
               task->segment.cause != CAUSE_YIELDED) {
        guint32 stack = task->segment.stack;
        causes_end_wait(states->merge, task);
        put_out(states, task, &task->segment, MAX(waking, task->since));
        begin_segment(task, STATE_PREEMPTION, CAUSE_QUEUED, -1);
        task->segment.stack = stack;
    }
    memset(&task->wake, 0, sizeof task->wake);
}

/* For a thread whose id turns up in other hands, so that its end must have been lost. */
static void end_unseen(States *states, gint64 tid)
{
    Task *task = tasks_find(&states->merge->tasks, (gint32)tid);
    if (!task)
        return;
    lose_track(states, task);
    close_segment(states, task, was_off_core(STATE_UNKNOWN));
    task_end(task, states->merge->now);
}

void states_fork(States *states, const ForkEvent *event)
{
    end_unseen(states, event->child_tid);
    tasks_fork(&states->merge->tasks, event);
}

void states_leader_exit(States *states, const TaskEvent *event)
{
    Task *leader = tasks_find(&states->merge->tasks, (gint32)event->tid);
    if (leader)
        leader->is_exiting = TRUE;
}

void states_exec(States *states, const TaskEvent *event)
{
    Tasks *tasks = &states->merge->tasks;
    Task *task = tasks_find(tasks, (gint32)event->old_tid);
    if (event->tid == event->old_tid || !task || task->is_exiting)
        return;
    succeed_leader(tasks, task);
    if (task->tid == event->tid)
        return;
    end_unseen(states, event->tid);
    tasks_change_tid(tasks, task, (gint32)event->tid);
}

void states_describe(States *states, int cpu, const TaskEvent *event)
{
    if (cpu >= 0)
        follow_changed_tid(states, get_core(states, cpu)->occupant, (gint32)event->tid);
    tasks_describe(&states->merge->tasks, event);
}

/* By core: how many threads were seen runnable there, and have had no event since. */
static guint *count_unproved(const States *states)
{
    const GPtrArray *threads = states->merge->tasks.threads;
    guint *counts = g_new0(guint, states->merge->facts.cores + 1);
    for (guint i = 0; i < threads->len; i++) {
        const Task *task = threads->pdata[i];
        if (task->is_unproved && task->segment.core >= 0)
            counts[task->segment.core]++;
    }
    return counts;
}

/* Such a thread has had its core all along, unless others have had that or might have. */
static void settle_unproved(States *states, Task *task, const guint *counts)
{
    int core = task->segment.core;
    if (!task->is_unproved || core < 0)
        return;
    if (get_core(states, core)->has_switched)
        task->segment = plain(STATE_PREEMPTION);
    else if (counts[core] > 1)
        task->segment = plain(STATE_UNKNOWN);
}

void states_finish(States *states)
{
    GPtrArray *threads = states->merge->tasks.threads;
    g_autofree guint *unproved = count_unproved(states);
    for (guint i = 0; i < threads->len; i++) {
        Task *task = threads->pdata[i];
        if (task->has_ended)
            continue;
        settle_unproved(states, task, unproved);
        /* Markers alone show a thread from its first to its last. */
        if (task->is_scheduled)
            close_segment(states, task, was_off_core(STATE_UNKNOWN));
        else
            put_out_unknown(states, task, task->end);
        task->end = task->since;
    }
}

Task *states_occupant(const States *states, int cpu)
{
    return cpu >= 0 && (guint)cpu < states->cores->len
               ? g_array_index(states->cores, Core, cpu).occupant
               : NULL;
}
