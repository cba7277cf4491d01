/* Turns the scheduler's perf records into events of kernel/. */
#pragma once

#include "kernel-symbols.h"
#include "task-ids.h"
#include "tracepoints.h"
#include "viewer/record/ctf/ctf-writer.h"

/* The threads whose process the trace has named. The readers of all CPUs share it. */
typedef struct KnownTasks KnownTasks;

KnownTasks *known_tasks_new(void);
void known_tasks_free(KnownTasks *known);

typedef struct SchedEvents SchedEvents;

/* It borrows its arguments. */
SchedEvents *sched_events_new(const Tracepoints *tracepoints, TaskIds *ids,
                              KernelSymbols *kernel_symbols, KnownTasks *known);
void sched_events_free(SchedEvents *sched);

/* Has each thread and its process named again, when it next switches after `time`. */
void sched_events_renew(SchedEvents *sched, gint64 time);

/* Its records must come in time order. `stream` is that of the record's CPU. */
void sched_events_translate(SchedEvents *sched, const Record *record, CtfStream *stream);
