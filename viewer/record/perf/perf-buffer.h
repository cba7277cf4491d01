/* One perf ring buffer, and the events that write to it. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "viewer/record/privileged/bpf/records.h"
#include "viewer/record/privileged/protocol.h"

/* A decoded record. Its pointers are good until perf_buffer_pop(). */
typedef struct {
    guint32 type; /* PERF_RECORD_... */
    guint16 misc;
    int cpu;
    gint64 time;
    gint32 pid, tid;  /* of the running task, in our PID namespace: 0 outside it, -1 once reaped */
    const void *body; /* what follows the header */
    SourceId source;

    /* The rest is of samples, as far as their source asks for it. */
    const guint8 *raw;
    const guint64 *chain,
        *callers; /* the kernel's frames, and the user's by their frame pointers */
    guint64 chain_length, caller_count;
    const guint64 *registers; /* NULL unless the task runs 64-bit user code */
    const guint8 *stack;
    guint64 stack_size, stack_room; /* the copy ends early at a page that is not in memory */

    /* These are of the eBPF programs' records. */
    guint16 flags;
    const TracedCall *call;
    const TracedStack *walk;
    const guint64 *frames;
} Record;

/* The body of PERF_RECORD_FORK and PERF_RECORD_EXIT. */
typedef struct {
    gint32 pid, parent_pid, tid, parent_tid;
} ForkRecord;

/* The body of PERF_RECORD_COMM. */
typedef struct {
    gint32 pid, tid;
    char name[];
} CommRecord;

/* The CPU-wide event reports every process's exec, and the program's events report it again. */
static inline gboolean record_is_programs_exec(const Record *record)
{
    return record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC) &&
           record->source != SOURCE_TASKS;
}

typedef struct PerfBuffer PerfBuffer;

PerfBuffer *perf_buffer_new(int cpu, gsize size);
void perf_buffer_free(PerfBuffer *buffer);

/* Takes `fd`, also on failure. The first event's descriptor is mapped. */
gboolean perf_buffer_add_event(PerfBuffer *buffer, int fd, const EventInfo *info, GError **error);

/* A ring of the eBPF programs, which has no events and no descriptor. It borrows `control`. */
PerfBuffer *perf_buffer_new_ring(int cpu, gsize size, RingControl *control);
gboolean perf_buffer_is_ring(const PerfBuffer *buffer);

/* A backlog holds records of `origin` for a later pass. It is read like any buffer, and grows. */
PerfBuffer *perf_buffer_new_backlog(const PerfBuffer *origin);

/* Adds the origin's oldest record. With `most` bytes held already, it returns FALSE instead. */
gboolean perf_buffer_hold(PerfBuffer *backlog, gsize most);

gsize perf_buffer_size(const PerfBuffer *buffer);
int perf_buffer_fd(const PerfBuffer *buffer);
int perf_buffer_cpu(const PerfBuffer *buffer);

/* Those for a launched program are left to enable themselves, so they never follow the recorder. */
void perf_buffer_enable(PerfBuffer *buffer);
void perf_buffer_disable(PerfBuffer *buffer);

/* The same for the events of one source. */
void perf_buffer_enable_source(PerfBuffer *buffer, SourceId source, gboolean enable);

/* Restarts the timer of that source. */
void perf_buffer_set_period(PerfBuffer *buffer, SourceId source, guint64 nanoseconds);

/* The oldest record, or NULL. */
const Record *perf_buffer_peek(PerfBuffer *buffer);
void perf_buffer_pop(PerfBuffer *buffer);

/* The number of records that a PERF_RECORD_LOST stands for. */
guint64 record_lost_count(const Record *record);

/*
 * For a disabled and empty buffer: the samples that it lost at the very end. The kernel reports a
 * loss only together with the next record that fits.
 */
guint64 perf_buffer_unreported_loss(const PerfBuffer *buffer);
