/* Capture level "process": turns the program's own switch records into events of kernel/. */
#pragma once

#include "perf-buffer.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/procfs/thread-table.h"

typedef struct OwnSwitches OwnSwitches;

/* It borrows `thread_table`. */
OwnSwitches *own_switches_new(const ThreadTable *thread_table);
void own_switches_free(OwnSwitches *switches);

/* After each update of the thread table, and before the records up to its time. */
void own_switches_take_credit(const ThreadTable *thread_table);

/* Records must come in time order across CPUs. `stream` is that of the record's CPU. */
void own_switches_translate(OwnSwitches *switches, const Record *record, CtfStream *stream);
