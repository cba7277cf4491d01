#include "sched-events.h"

#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/symbols/kernel-chain.h"

/* A check reads /proc, which must not feed the overload that lost the events. */
#define CHECK_PERIOD SECOND

struct SchedEvents {
    const Tracepoints *tracepoints;
    TaskIds *ids;
    const SymbolTable *kernel_symbols;
    /* For the living threads whose process the trace has named: when that was last known true. */
    GHashTable *named_tasks;
    gint64 last_loss;
    GArray *occupants; /* by CPU: the tid that its last switch gave it to */
};

#define RAW_NUMBER(field) tracepoints_number(sched->tracepoints, record, field)
#define RAW_TEXT(field) tracepoints_text(sched->tracepoints, record, field)

SchedEvents *sched_events_new(const Tracepoints *tracepoints, TaskIds *ids,
                              const SymbolTable *kernel_symbols)
{
    SchedEvents *sched = g_new(SchedEvents, 1);
    *sched = (SchedEvents){tracepoints,
                           ids,
                           kernel_symbols,
                           g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           0,
                           g_array_new(FALSE, TRUE, sizeof(gint32))};
    return sched;
}

void sched_events_free(SchedEvents *sched)
{
    if (!sched)
        return;
    g_hash_table_unref(sched->named_tasks);
    g_array_unref(sched->occupants);
    g_free(sched);
}

void sched_events_renew(SchedEvents *sched)
{
    g_hash_table_remove_all(sched->named_tasks);
}

static gint32 *occupant_of(SchedEvents *sched, int cpu)
{
    if (sched->occupants->len <= (guint)cpu)
        g_array_set_size(sched->occupants, cpu + 1);
    return &g_array_index(sched->occupants, gint32, cpu);
}

static void note_task_named(SchedEvents *sched, gint32 tid, gint64 time)
{
    g_hash_table_insert(sched->named_tasks, GINT_TO_POINTER(tid), g_memdup2(&time, sizeof time));
}

/*
 * A loss can hold both a thread's end and the fork that reused its id. Nothing but the time of
 * birth shows that, and then the fork is written late.
 */
static void check_for_reuse(SchedEvents *sched, CtfStream *stream, gint64 time, gint32 tid)
{
    gint64 *known =
        sched->last_loss ? g_hash_table_lookup(sched->named_tasks, GINT_TO_POINTER(tid)) : NULL;
    if (!known || *known >= sched->last_loss || time - *known <= CHECK_PERIOD)
        return;
    ProcStat stat;
    gboolean is_reused = proc_read_stat(tid, &stat) && proc_birth_time(&stat) > *known &&
                         proc_birth_time(&stat) <= time;
    gint32 pid = is_reused ? proc_read_pid(tid) : 0;
    if (pid > 0)
        CTF_WRITE(stream, KERNEL_FORK, time, NUMBER(0), NUMBER(pid == tid ? stat.parent : pid),
                  NUMBER(tid), NUMBER(pid));
    *known = time;
}

/* Names the process of a thread that is older than the recording. `pid` is 0 if not known. */
static void write_task_once(SchedEvents *sched, CtfStream *stream, gint64 time, gint32 tid,
                            gint32 pid, const char *name)
{
    check_for_reuse(sched, stream, time, tid);
    if (tid == 0 || tid >= FOREIGN_ID_BASE ||
        g_hash_table_contains(sched->named_tasks, GINT_TO_POINTER(tid)))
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
    CTF_WRITE(stream, KERNEL_SWITCH, record->time, TEXT(prev_name), NUMBER(prev),
              NUMBER(RAW_NUMBER(RAW_PREV_PRIO)), NUMBER(state), TEXT(next_name), NUMBER(next),
              NUMBER(RAW_NUMBER(RAW_NEXT_PRIO)));

    *occupant_of(sched, record->cpu) = next;
    if (state == TASK_STATE_DEAD || state == TASK_STATE_ZOMBIE) {
        g_hash_table_remove(sched->named_tasks, GINT_TO_POINTER(prev));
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
    CTF_WRITE(stream, is_new ? KERNEL_WAKEUP_NEW : KERNEL_WAKEUP, record->time,
              TEXT(RAW_TEXT(RAW_COMM)), NUMBER(tid), NUMBER(RAW_NUMBER(RAW_PRIO)),
              NUMBER(RAW_NUMBER(RAW_TARGET_CPU)));
}

static void translate_waking(SchedEvents *sched, const Record *record, CtfStream *stream)
{
    WakeSource source = WAKE_BY_THREAD;
    if (record->source == SOURCE_INTERRUPT_WAKING) {
        Chain chain;
        chain_resolve(&chain, sched->kernel_symbols, record->chain, record->chain_length);
        source = chain_wake_source(&chain);
    }
    gint32 waker =
        source == WAKE_BY_THREAD ? task_ids_local(sched->ids, RAW_NUMBER(RAW_COMMON_PID)) : 0;
    CTF_WRITE(stream, KERNEL_WAKING, record->time, TEXT(RAW_TEXT(RAW_COMM)),
              NUMBER(task_ids_local(sched->ids, RAW_NUMBER(RAW_PID))), NUMBER(RAW_NUMBER(RAW_PRIO)),
              NUMBER(RAW_NUMBER(RAW_TARGET_CPU)), NUMBER(waker), NUMBER(source));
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
        [SOURCE_SWITCH] = translate_switch,     [SOURCE_WAKEUP] = translate_wakeup,
        [SOURCE_WAKEUP_NEW] = translate_wakeup, [SOURCE_EXEC] = translate_exec,
        [SOURCE_WAKING] = translate_waking,     [SOURCE_INTERRUPT_WAKING] = translate_waking,
    };
    if (record->type == PERF_RECORD_SAMPLE && translators[record->source])
        translators[record->source](sched, record, stream);
    else if (record->type == PERF_RECORD_SWITCH)
        translate_resume(sched, record, stream);
    else if (record->type == PERF_RECORD_FORK && record->source == SOURCE_SWITCH)
        translate_fork(sched, record, stream);
    else if (record->type == PERF_RECORD_COMM && record->source == SOURCE_SWITCH)
        translate_rename(record, stream);
    else if (record->type == PERF_RECORD_LOST)
        sched->last_loss = record->time;
}
