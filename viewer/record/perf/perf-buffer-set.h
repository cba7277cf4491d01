/* The buffers of one kind on all CPUs, read as one sequence in time order. */
#pragma once

#include "perf-buffer.h"

typedef struct {
    GPtrArray *buffers;
    GPtrArray *heap; /* during a pass: the buffers with records, the oldest record first */
    gint64 horizon;
} PerfBufferSet;

void perf_buffer_set_init(PerfBufferSet *set);
void perf_buffer_set_clear(PerfBufferSet *set);

/* The buffer of `cpu`, made on first use. */
PerfBuffer *perf_buffer_set_for_cpu(PerfBufferSet *set, int cpu, gsize size);

/* Begins a pass over the records up to `horizon`. */
void perf_buffer_set_begin(PerfBufferSet *set, gint64 horizon);

/* The oldest record of the pass, or NULL. */
const Record *perf_buffer_set_peek(PerfBufferSet *set);
void perf_buffer_set_pop(PerfBufferSet *set);
