#include "sched-events.h"

#include <string.h>

#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"

/* A check reads /proc, which must not feed the overload that lost the events. */
#define CHECK_PERIOD SECOND

/* A name that has not changed is repeated this often, for a reader that has missed it. */
#define NAME_PERIOD (100 * MILLISECOND)

enum { RECENT_NAMES = 1024 };

/* Pages that no id touches take no memory. */
struct KnownTasks {
    _Atomic gint64 times[MOST_PIDS]; /* when that was last known true; 0 once it has ended */
    _Atomic gint64 last_loss;
};

typedef struct {
    gint32 task;
    gint64 time;
    char name[COMM_SIZE];
} RecentName;

struct SchedEvents {
    const Tracepoints *tracepoints;
    TaskIds *ids;
    KernelSymbols *kernel_symbols;
    KnownTasks *known;
    gint64 renewed;
    GArray *occupants; /* by CPU: the tid that its last switch gave it to */
    RecentName names[RECENT_NAMES];
};

#define RAW_NUMBER(field) tracepoints_number(sched->tracepoints, record, field)
#define RAW_TEXT(field) tracepoints_text(sched->tracepoints, record, field)

KnownTasks *known_tasks_new(void)
{
    return g_new0(KnownTasks, 1);
}

void known_tasks_free(KnownTasks *known)
{
    g_free(known);
}

SchedEvents *sched_events_new(const Tracepoints *tracepoints, TaskIds *ids,
                              KernelSymbols *kernel_symbols, KnownTasks *known)
{
    SchedEvents *sched = g_new(SchedEvents, 1);
    *sched = (SchedEvents){tracepoints, ids, kernel_symbols, known,
                           .occupants = g_array_new(FALSE, TRUE, sizeof(gint32))};
    return sched;
}

void sched_events_free(SchedEvents *sched)
{
    if (!sched)
        return;
    g_array_unref(sched->occupants);
    g_free(sched);
}

void sched_events_renew(SchedEvents *sched, gint64 time)
{
    sched->renewed = time;
    memset(sched->names, 0, sizeof sched->names);
}

static RecentName *find_recent(SchedEvents *sched, gint32 task)
{
    return &sched->names[(guint32)task % RECENT_NAMES];
}

/* FALSE if the trace has just given it. Each CPU's idle task has the id 0, and its own name. */
static gboolean is_name_due(SchedEvents *sched, const Record *record, gint32 tid, const char *name)
{
    gint32 task = tid ? tid : -1 - record->cpu;
    RecentName *recent = find_recent(sched, task);
    if (recent->task == task && record->time - recent->time < NAME_PERIOD &&
        strncmp(recent->name, name, COMM_SIZE - 1) == 0)
        return FALSE;
    *recent = (RecentName){task, record->time, ""};
    memcpy(recent->name, name, strnlen(name, COMM_SIZE - 1));
    return TRUE;
}

static gint32 *occupant_of(SchedEvents *sched, int cpu)
{
    if (sched->occupants->len <= (guint)cpu)
        g_array_set_size(sched->occupants, cpu + 1);
    return &g_array_index(sched->occupants, gint32, cpu);
}

static void note_task_named(SchedEvents *sched, gint32 tid, gint64 time)
{
    if (tid > 0 && tid < MOST_PIDS)
        sched->known->times[tid] = time;
}

/* 0 for a thread that has not been named. */
static gint64 named_at(const SchedEvents *sched, gint32 tid)
{
    gint64 time = tid > 0 && tid < MOST_PIDS ? sched->known->times[tid] : 0;
    return time > sched->renewed ? time : 0;
}

/*
 * A loss can hold both a thread's end and the fork that reused its id. Nothing but the time of
 * birth shows that, and then the fork is written late.
 */
static void check_for_reuse(SchedEvents *sched, CtfStream *stream, gint64 time, gint32 tid)
{
    gint64 last_loss = sched->known->last_loss, known = last_loss ? named_at(sched, tid) : 0;
    if (!known || known >= last_loss || time - known <= CHECK_PERIOD)
        return;
    ProcStat stat;
    gboolean is_reused = proc_read_stat(tid, &stat) && proc_birth_time(&stat) > known &&
                         proc_birth_time(&stat) <= time;
    gint32 pid = is_reused ? proc_read_pid(tid) : 0;
    if (pid > 0)
        CTF_WRITE(stream, KERNEL_FORK, time, NUMBER(0), NUMBER(pid == tid ? stat.parent : pid),
                  NUMBER(tid), NUMBER(pid));
    note_task_named(sched, tid, time);
}

/* Names the process of a thread that is older than the recording. `pid` is 0 if not known. */
static void write_task_once(SchedEvents *sched, CtfStream *stream, gint64 time, gint32 tid,
                            gint32 pid, const char *name)
{
    check_for_reuse(sched, stream, time, tid);
    if (tid == 0 || tid >= FOREIGN_ID_BASE || named_at(sched, tid))
        return;
    pid = pid > 0 ? pid : proc_read_pid(tid);
    if (pid <= 0)
        return;
    ProcStat process = {.name = ""};
    proc_read_stat(pid, &process);
    note_task_named(sched, tid, time);
    CTF_WRITE(stream, KERNEL_TASK, time, NUMBER(tid), NUMBER(pid), TEXT(name),
              NUMBER(process.is_kernel_thread), TEXT(process.name));
}

static void translate_switch(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    gint64 global_prev = RAW_NUMBER(RAW_PREV_PID), state = RAW_NUMBER(RAW_PREV_STATE);
    task_ids_pair(sched->ids, global_prev, record->tid);
    gint32 prev = task_ids_local(sched->ids, global_prev);
    gint32 next = task_ids_local(sched->ids, RAW_NUMBER(RAW_NEXT_PID));
    const char *prev_name = RAW_TEXT(RAW_PREV_COMM), *next_name = RAW_TEXT(RAW_NEXT_COMM);

    write_task_once(sched, stream, record->time, prev, record->pid, prev_name);
    write_task_once(sched, stream, record->time, next, 0, next_name);
    gboolean needs_names = is_name_due(sched, record, prev, prev_name);
    needs_names |= is_name_due(sched, record, next, next_name);
    CTF_WRITE_NAMED(stream, KERNEL_SWITCH, record->time, needs_names, TEXT(prev_name), NUMBER(prev),
                    NUMBER(RAW_NUMBER(RAW_PREV_PRIO)), NUMBER(state), TEXT(next_name), NUMBER(next),
                    NUMBER(RAW_NUMBER(RAW_NEXT_PRIO)));

    *occupant_of(sched, record->cpu) = next;
    if (state == TASK_STATE_DEAD || state == TASK_STATE_ZOMBIE) {
        note_task_named(sched, prev, 0);
        find_recent(sched, prev)->task = 0;
        task_ids_end(sched->ids, global_prev, record->time);
    }
}

/* Written only where the switch that should have said so is missing. */
static void translate_resume(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    gint32 *occupant = occupant_of(sched, record->cpu);
    if ((record->misc & PERF_RECORD_MISC_SWITCH_OUT) || record->tid <= 0 ||
        *occupant == record->tid)
        return;
    *occupant = record->tid;
    CTF_WRITE(stream, KERNEL_RESUME, record->time, NUMBER(record->tid));
}

static void translate_wakeup(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    gboolean is_new = record->source == SOURCE_WAKEUP_NEW;
    if (is_new)
        task_ids_pair_child(sched->ids, record->tid, RAW_NUMBER(RAW_PID));
    gint32 tid = task_ids_local(sched->ids, RAW_NUMBER(RAW_PID));
    check_for_reuse(sched, stream, record->time, tid);
    CTF_WRITE_NAMED(stream, is_new ? KERNEL_WAKEUP_NEW : KERNEL_WAKEUP, record->time,
                    is_name_due(sched, record, tid, RAW_TEXT(RAW_COMM)), TEXT(RAW_TEXT(RAW_COMM)),
                    NUMBER(tid), NUMBER(RAW_NUMBER(RAW_PRIO)), NUMBER(RAW_NUMBER(RAW_TARGET_CPU)));
}

/* The wake-up that follows has the name. */
static void translate_waking(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    WakeSource source = WAKE_BY_THREAD;
    if (record->source == SOURCE_INTERRUPT_WAKING) {
        Chain chain;
        kernel_symbols_resolve(sched->kernel_symbols, record, &chain);
        if (!(record->flags & MAY_BE_TASK) || chain_is_interrupt(&chain))
            source = chain_wake_source(&chain);
    }
    gint32 waker =
        source == WAKE_BY_THREAD ? task_ids_local(sched->ids, RAW_NUMBER(RAW_COMMON_PID)) : 0;
    CTF_WRITE(stream, KERNEL_WAKING, record->time, TEXT(RAW_TEXT(RAW_COMM)),
              NUMBER(task_ids_local(sched->ids, RAW_NUMBER(RAW_PID))), NUMBER(RAW_NUMBER(RAW_PRIO)),
              NUMBER(RAW_NUMBER(RAW_TARGET_CPU)), NUMBER(waker), NUMBER(source));
}

/* From here on, another thread's exec may exchange ids with the leader. */
static void translate_exit(const Record *record, CtfStream *stream)
{
    if (record->tid > 0 && record->tid == record->pid)
        CTF_WRITE(stream, KERNEL_LEADER_EXIT, record->time, NUMBER(record->tid));
}

/* A thread that calls exec takes over its process's id. */
static void translate_exec(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    gint32 old_tid = task_ids_local(sched->ids, RAW_NUMBER(RAW_OLD_PID));
    task_ids_pair(sched->ids, RAW_NUMBER(RAW_PID), record->tid);
    CTF_WRITE(stream, KERNEL_EXEC, record->time,
              NUMBER(task_ids_local(sched->ids, RAW_NUMBER(RAW_PID))), NUMBER(old_tid));
}

static void translate_fork(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    const ForkRecord *fork = record->body;
    if (fork->tid <= 0)
        return;
    task_ids_expect_child(sched->ids, fork->parent_tid, fork->tid);
    note_task_named(sched, fork->tid, record->time);
    CTF_WRITE(stream, KERNEL_FORK, record->time, NUMBER(fork->parent_tid), NUMBER(fork->parent_pid),
              NUMBER(fork->tid), NUMBER(fork->pid));
}

/* A switch shows a new name too, but a thread that another renames may never run again. */
static void translate_rename(const Record *record, CtfStream *stream)
{
    const CommRecord *comm = record->body;
    if (comm->tid > 0)
        CTF_WRITE(stream, KERNEL_TASK, record->time, NUMBER(comm->tid), NUMBER(comm->pid),
                  TEXT(comm->name), NUMBER(0), TEXT(""));
}

void sched_events_translate(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    static void (*const translators[SOURCES])(SchedEvents *, const Record *, CtfStream *) = {
        [SOURCE_SWITCH] = translate_switch,           [SOURCE_WAKEUP] = translate_wakeup,
        [SOURCE_WAKEUP_NEW] = translate_wakeup,       [SOURCE_EXEC] = translate_exec,
        [SOURCE_RESUME] = translate_resume,           [SOURCE_WAKING] = translate_waking,
        [SOURCE_INTERRUPT_WAKING] = translate_waking,
    };
    if (record->type == PERF_RECORD_SAMPLE && translators[record->source])
        translators[record->source](sched, record, stream);
    else if (record->type == PERF_RECORD_SWITCH)
        translate_resume(sched, record, stream);
    else if (record->type == PERF_RECORD_FORK && record->source == SOURCE_TASKS)
        translate_fork(sched, record, stream);
    else if (record->type == PERF_RECORD_EXIT && record->source == SOURCE_TASKS)
        translate_exit(record, stream);
    else if (record->type == PERF_RECORD_COMM && record->source == SOURCE_TASKS)
        translate_rename(record, stream);
    else if (record->type == PERF_RECORD_LOST)
        sched->known->last_loss = record->time;
}
