/*
 * record/procfs: learns of the program's threads from /proc, which never stops or wakes them.
 *
 * proc.c parses the files. thread-table.c keeps each thread's totals, and proc-poller.c reads them
 * in rounds and has proc-sampler.c find where the blocked ones wait. estimator.c makes thread
 * states of that, for the level "sampled" and for processes that the kernel has restricted
 * (restricted.c). At every level, this gives the state dump, the owners of locks and the ids in
 * nested namespaces. endpoints.c looks at pipes and sockets.
 *
 * - Two files are never of one instant, so what matters is read again before it is believed.
 * - Polling takes about a twentieth of a core, however many threads there are.
 */
#pragma once

#include "viewer/format/kernel-trace.h"
#include "viewer/format/system-calls.h"

typedef struct {
    char name[COMM_SIZE];
    char state;
    gint32 parent;
    gboolean is_kernel_thread;
    int cpu, threads;
    gint64 cpu_time, system_time;
    guint64 birth;             /* in ticks since the boot */
    guint64 size, stack_start; /* of its address space; the second differs after each exec */
} ProcStat;

/* The text of /proc/PID/NAME, or NULL. */
char *proc_read_file(gint32 pid, const char *name);

/* Their gint32 ids. */
GArray *proc_list_threads(gint32 pid);

gboolean proc_read_stat(gint32 pid, ProcStat *stat);
gboolean proc_parse_stat(const char *text, ProcStat *stat);

typedef struct {
    gint64 number; /* -1 outside a system call, and the arguments are then 0 */
    guint64 arguments[CALL_ARGUMENTS], stack_pointer, program_counter;
} ProcSystemCall;

/* `text` is /proc/TID/syscall, or NULL. Returns FALSE for NULL, and for a thread that runs. */
gboolean proc_parse_system_call(const char *text, ProcSystemCall *call);

/* A process whose first thread has ended shows as a zombie while the others run. */
static inline gboolean proc_has_ended(const ProcStat *stat)
{
    return stat->state == 'Z' && stat->threads <= 1;
}

/* On the events' clock, and up to a tick early. */
gint64 proc_birth_time(const ProcStat *stat);

/* Whether the process has ended, reaped or not. */
gboolean proc_is_gone(gint32 pid);

/* Whether /proc is that of our PID namespace. */
gboolean proc_is_ours(void);

/* The id that the kernel gave out last, or 0. */
gint32 proc_last_id(void);

/* The process of a thread, or 0 if it has gone. */
gint32 proc_read_pid(gint32 tid);

/*
 * The gint32 ids of the processes below `root`, less the keys of `except` and those below them.
 * Below 0 are all but the kernel's own.
 */
GArray *proc_find_descendants(gint32 root, GHashTable *except);

/* The same, after `root` itself unless that is 0. */
GArray *proc_list_family(gint32 root, GHashTable *except);
