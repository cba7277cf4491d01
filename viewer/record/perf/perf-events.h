/* The perf events of the capture levels "full" and "process", from their rings to kernel/. */
#pragma once

#include "helper.h"
#include "viewer/record/procfs/nested-threads.h"
#include "viewer/record/procfs/restricted.h"
#include "viewer/record/procfs/thread-table.h"
#include "viewer/record/stacks/catalog.h"

typedef struct Kernel Kernel;

/* What `scope` would like to have, for a --buffer-size. */
EventPlan kernel_plan(Scope scope, gsize buffer_size, gsize stack_size, int frequency);

/* Halves the rings, though never below a page. Returns FALSE if they are at their least. */
gboolean kernel_shrink_plan(EventPlan *plan, gsize page_size);

/* Gives CV_ERROR_REFUSED if the helper lacks the privileges, and says at which stage. */
Kernel *kernel_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error);
void kernel_free(Kernel *kernel);

/* Adds the events of a running thread and of what it starts, or for 0, of our next program. */
gboolean kernel_follow(Kernel *kernel, Helper *helper, gint32 tid, GError **error);

/* A sentence on what this machine keeps us from capturing, or NULL. */
const char *kernel_shortfall(const Kernel *kernel);

/* Appends a struct pollfd for each ring. One is readable when its ring is filling. */
void kernel_add_poll_fds(const Kernel *kernel, GArray *fds);

typedef struct {
    CtfWriter *writer;
    CtfStream *symbols;
    Catalog *catalog;
    const Roster *roster;
    gint64 start; /* after kernel_enable(): all events from here are captured or counted as lost */
} KernelOutput;

void kernel_enable(Kernel *kernel);
void kernel_start(Kernel *kernel, const KernelOutput *output);

/* Has it shown each fork to `nested`, which it borrows. */
void kernel_report_forks(Kernel *kernel, NestedThreads *nested);

/* Keeps `restricted` up to date, and at level "full" records the kernel's chains of its waits. */
void kernel_watch_restricted(Kernel *kernel, Restricted *restricted);

/* After the start, for a followed process that is older. `mappings` is an array of Mapping. */
void kernel_adopt(Kernel *kernel, gint32 pid, const GArray *mappings);

/* Comes before catalog_renew(). What was written only once is written again as it is needed. */
void kernel_renew(Kernel *kernel, gint64 stamp);

/* Returns TRUE if stacks up to `until` are left, for which it should be called again at once. */
gboolean kernel_drain(Kernel *kernel, gint64 until);

/* All records up to this time have been written. */
gint64 kernel_drained(const Kernel *kernel);

/* Before the stop, and at the end of a snapshot. `stream` is of the session's class. */
void kernel_look_at_quiet_cores(const Kernel *kernel, CtfStream *stream);

void kernel_stop(Kernel *kernel, gint64 end);

/* After the start: a warning that names the CPUs that have come online since, or NULL. */
char *kernel_describe_new_cpus(const Kernel *kernel);

/* After the stop. Closing a tracepoint sleeps for tens of milliseconds. */
void kernel_close_events(Kernel *kernel);

guint64 kernel_lost(const Kernel *kernel, RingKind kind);
