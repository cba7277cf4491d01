/* Turns the scheduler's perf records into events of kernel/. */
#pragma once

#include "task-ids.h"
#include "tracepoints.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/symbols/symbol-table.h"

typedef struct SchedEvents SchedEvents;

/* It borrows its arguments. */
SchedEvents *sched_events_new(const Tracepoints *tracepoints, TaskIds *ids,
                              const SymbolTable *kernel_symbols);
void sched_events_free(SchedEvents *sched);

/* Has each thread's process named again, when it next switches. */
void sched_events_renew(SchedEvents *sched);

/* Records must come in time order across CPUs. `stream` is that of the record's CPU. */
void sched_events_translate(SchedEvents *sched, const Record *record, CtfStream *stream);
