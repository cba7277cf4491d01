/*
 * The records say when a thread leaves and gets a core, and whether it was preempted. They do not
 * say when a blocked thread was woken. But the kernel's total of queued time has that too: what the
 * preemptions do not explain of it is taken from the ends of the waits.
 */
#include "switch-records.h"

#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc-poller.h"

/* The total and the records differ a little at each switch, which must not add up. */
#define MOST_DEBT (20 * MILLISECOND)

typedef struct {
    gint64 time;
    gboolean is_runnable;
} Departure;

typedef struct {
    gint32 pid, tid;
} Occupant;

struct SwitchRecords {
    const ThreadTable *thread_table;
    GHashTable *departures; /* by tid */
    GArray *occupants;      /* by CPU */
};

SwitchRecords *switch_records_new(const ThreadTable *thread_table)
{
    SwitchRecords *switches = g_new(SwitchRecords, 1);
    *switches = (SwitchRecords){thread_table, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                g_array_new(FALSE, TRUE, sizeof(Occupant))};
    return switches;
}

void switch_records_free(SwitchRecords *switches)
{
    if (!switches)
        return;
    g_hash_table_unref(switches->departures);
    g_array_unref(switches->occupants);
    g_free(switches);
}

void switch_records_take_credit(const ThreadTable *thread_table)
{
    const GPtrArray *threads = thread_table_threads(thread_table);
    for (guint i = 0; i < threads->len; i++) {
        PolledThread *thread = threads->pdata[i];
        if (thread->estimate.is_written)
            continue; /* The estimator keeps its credit. */
        thread->credit.queued =
            MAX(thread->credit.queued + thread->now.queued - thread->before.queued, -MOST_DEBT);
    }
}

static Departure *departure_of(SwitchRecords *switches, gint32 tid)
{
    Departure *departure = g_hash_table_lookup(switches->departures, GINT_TO_POINTER(tid));
    if (!departure) {
        departure = g_new0(Departure, 1);
        g_hash_table_insert(switches->departures, GINT_TO_POINTER(tid), departure);
    }
    return departure;
}

static void arrive(SwitchRecords *switches, const Record *record, CtfStream *stream)
{
    const Departure *departure = departure_of(switches, record->tid);
    PolledThread *thread =
        departure->time ? thread_table_find(switches->thread_table, record->tid) : NULL;
    gint64 away = record->time - departure->time, queued = 0;
    guint32 site = 0;
    if (thread && departure->is_runnable) {
        thread->credit.queued -= away;
    } else if (thread) {
        queued = CLAMP(thread->credit.queued, 0, away);
        thread->credit.queued -= queued;
        if (thread->look.time < departure->time || thread->look.time > record->time)
            site = proc_poller_estimate_site(thread, away - queued);
    }
    CTF_WRITE(stream, KERNEL_ARRIVE, record->time, NUMBER(record->tid), NUMBER(queued),
              NUMBER(site));
}

static void depart(SwitchRecords *switches, const Record *record, CtfStream *stream)
{
    gboolean is_runnable = (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    int state = is_runnable ? TASK_STATE_PREEMPTED : TASK_STATE_INTERRUPTIBLE;
    if (record->type == PERF_RECORD_EXIT) {
        state = TASK_STATE_DEAD;
        g_hash_table_remove(switches->departures, GINT_TO_POINTER(record->tid));
    } else {
        *departure_of(switches, record->tid) = (Departure){record->time, is_runnable};
    }
    CTF_WRITE(stream, KERNEL_DEPART, record->time, NUMBER(record->tid), NUMBER(state));
}

static void translate_fork(SwitchRecords *switches, const Record *record, CtfStream *stream)
{
    const ForkRecord *fork = record->body;
    *departure_of(switches, fork->tid) = (Departure){record->time, TRUE};
    CTF_WRITE(stream, KERNEL_FORK, record->time, NUMBER(fork->parent_tid), NUMBER(fork->parent_pid),
              NUMBER(fork->tid), NUMBER(fork->pid));
    CTF_WRITE(stream, KERNEL_WAKEUP_NEW, record->time, TEXT(""), NUMBER(fork->tid), NUMBER(0),
              NUMBER(-1));
}

static void translate_rename(SwitchRecords *switches, const Record *record, CtfStream *stream)
{
    const CommRecord *comm = record->body;
    /* A launched program's records begin within its exec, on a core. */
    if ((record->misc & PERF_RECORD_MISC_COMM_EXEC) && g_hash_table_size(switches->departures) == 0)
        arrive(switches, record, stream);
    CTF_WRITE(stream, KERNEL_TASK, record->time, NUMBER(comm->tid), NUMBER(comm->pid),
              TEXT(comm->name), NUMBER(0), TEXT(""));
}

void switch_records_translate(SwitchRecords *switches, const Record *record, CtfStream *stream)
{
    if (switches->occupants->len <= (guint)record->cpu)
        g_array_set_size(switches->occupants, record->cpu + 1);
    Occupant *occupant = &g_array_index(switches->occupants, Occupant, record->cpu);
    gboolean is_switch = record->type == PERF_RECORD_SWITCH;
    gboolean leaves = record->type == PERF_RECORD_EXIT ||
                      (is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT));
    if (record->type == PERF_RECORD_LOST || record->tid <= 0) {
        *occupant = (Occupant){0};
        return;
    }
    /* A thread that calls exec takes over its process's id while it is on the core. */
    if (occupant->pid == record->tid && occupant->tid != record->tid && (leaves || !is_switch))
        CTF_WRITE(stream, KERNEL_EXEC, record->time, NUMBER(record->tid), NUMBER(occupant->tid));
    *occupant = leaves ? (Occupant){0} : (Occupant){record->pid, record->tid};

    if (leaves)
        depart(switches, record, stream);
    else if (is_switch)
        arrive(switches, record, stream);
    else if (record->type == PERF_RECORD_FORK)
        translate_fork(switches, record, stream);
    else if (record->type == PERF_RECORD_COMM)
        translate_rename(switches, record, stream);
}
