/*
 * record/perf: the perf events of the capture levels "full" and "process", from the kernel's
 * buffers to kernel/.
 *
 * The privileged helper opens the events (helper.c). With eBPF, its programs write into the same
 * buffers in place of the tracepoints (bpf-records.c, members.c). Each CPU has two buffers
 * (perf-buffer.c): one for state events and one for stack samples, so an overload loses stacks
 * first. state-readers.c empties the first kind, through sched-events.c, switch-records.c and
 * block-events.c. ../stacks gets the samples, which perf-buffer-set.c merges by time.
 *
 * - The state buffers are always read ahead of the stack buffers.
 * - A wait's reason and object are a state event, whatever becomes of its stack.
 * - Every record is written or counted as lost.
 */
#pragma once

#include "helper.h"
#include "viewer/record/procfs/nested-threads.h"
#include "viewer/record/procfs/restricted.h"
#include "viewer/record/procfs/thread-table.h"
#include "viewer/record/program/commands.h"
#include "viewer/record/stacks/catalog.h"

typedef struct PerfEvents PerfEvents;

/* The bytes of stack that are copied. */
typedef struct {
    gsize wait, sample;
} StackSizes;

/* Gives the plan the buffers that it would like on that many CPUs, or those of a --buffer-size. */
void perf_events_size_buffers(EventPlan *plan, gsize wanted, guint cpus);

EventPlan perf_events_plan(Scope scope, gboolean uses_bpf, StackSizes stacks, int frequency);

/* Halves the buffers, though never below a page. Returns FALSE if they are at their least. */
gboolean perf_events_shrink_plan(EventPlan *plan, gsize page_size);

/* Gives CV_ERROR_REFUSED if the helper lacks the privileges, and says at which stage. */
PerfEvents *perf_events_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error);
void perf_events_free(PerfEvents *events);

/* Adds the events of a running thread and of what it starts, or for 0, of our next program. With
 * eBPF it takes a process. */
gboolean perf_events_follow(PerfEvents *events, Helper *helper, gint32 tid, GError **error);

/* A sentence on what this machine keeps us from capturing, or NULL. */
const char *perf_events_shortfall(const PerfEvents *events);

/* Appends a struct pollfd for each buffer. One is readable when its buffer is filling. */
void perf_events_add_poll_fds(const PerfEvents *events, GArray *fds);

/* All of it is borrowed. */
typedef struct {
    CtfWriter *writer;
    CtfStream *symbols;
    Catalog *catalog;
    const ThreadTable *thread_table;
    NestedThreads *nested;  /* is shown each fork */
    Commands *commands;     /* is shown each exec of the program */
    Restricted *restricted; /* is kept up to date; NULL when the whole machine is recorded */
    guint readers;          /* of the state buffers; 0 for the default */
    gboolean is_launched;
    gint64 start; /* taken after perf_events_enable() */
} PerfOutput;

void perf_events_enable(PerfEvents *events);
void perf_events_start(PerfEvents *events, const PerfOutput *output);

/* After the start, for a followed process that is older. */
void perf_events_adopt(PerfEvents *events, gint32 pid);

/* Comes before catalog_renew(). What was written only once is written again as it is needed. */
void perf_events_renew(PerfEvents *events, gint64 stamp);

/* Returns TRUE if stacks up to `until` are left, for which it should be called again at once. */
gboolean perf_events_drain(PerfEvents *events, gint64 until);

/* All records up to this time have been written. */
gint64 perf_events_drained(const PerfEvents *events);

/* Before the stop, and at the end of a snapshot. `stream` is of the session's class. */
void perf_events_look_at_quiet_cores(const PerfEvents *events, CtfStream *stream);

void perf_events_stop(PerfEvents *events, gint64 end);

/* After the start: a warning that names the CPUs that have come online since, or NULL. */
char *perf_events_describe_new_cpus(const PerfEvents *events);

/* After the stop. Closing a tracepoint sleeps for tens of milliseconds. */
void perf_events_close_events(PerfEvents *events);

guint64 perf_events_lost(const PerfEvents *events, BufferKind kind);
