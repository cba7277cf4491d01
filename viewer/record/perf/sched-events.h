/* Turns the scheduler's perf records into events of kernel/. */
#pragma once

#include "task-ids.h"
#include "tracepoints.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/symbols/symbol-table.h"

typedef struct Scheduler Scheduler;

/* It borrows its arguments. */
Scheduler *scheduler_new(const Tracepoints *tracepoints, TaskIds *ids,
                         const SymbolTable *kernel_symbols);
void scheduler_free(Scheduler *scheduler);

/* Has each thread's process named again, when it next switches. */
void scheduler_renew(Scheduler *scheduler);

/* Records must come in time order across CPUs. `stream` is that of the record's CPU. */
void scheduler_translate(Scheduler *scheduler, const Record *record, CtfStream *stream);
