/* Capture level "process": turns the program's own switch records into events of kernel/. */
#pragma once

#include "perf-buffer.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/procfs/thread-table.h"

typedef struct SwitchRecords SwitchRecords;

/* It borrows `thread_table`. */
SwitchRecords *switch_records_new(const ThreadTable *thread_table);
void switch_records_free(SwitchRecords *switches);

/* After each update of the thread table, and before the records up to its time. */
void switch_records_take_credit(const ThreadTable *thread_table);

/* Records must come in time order across CPUs. `stream` is that of the record's CPU. */
void switch_records_translate(SwitchRecords *switches, const Record *record, CtfStream *stream);
