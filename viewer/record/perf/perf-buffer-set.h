/* Some buffers, which it borrows, read as one sequence in time order. */
#pragma once

#include "perf-buffer.h"

typedef struct {
    GPtrArray *buffers;
    GPtrArray *heap; /* during a pass: the buffers with records, the oldest record first */
    gint64 horizon;
} PerfBufferSet;

void perf_buffer_set_init(PerfBufferSet *set);
void perf_buffer_set_clear(PerfBufferSet *set);

/* Begins a pass over the records up to `horizon`. */
void perf_buffer_set_begin(PerfBufferSet *set, gint64 horizon);

/* The oldest record of the pass, or NULL; and the buffer that has it. */
const Record *perf_buffer_set_peek(PerfBufferSet *set);
PerfBuffer *perf_buffer_set_current(const PerfBufferSet *set);
void perf_buffer_set_pop(PerfBufferSet *set);
