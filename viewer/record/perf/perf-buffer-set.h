/* The rings of one kind on all CPUs, read as one sequence in time order. */
#pragma once

#include "perf-buffer.h"

typedef struct {
    GPtrArray *rings;
    GPtrArray *heap; /* during a pass: the rings with records, the oldest record first */
    gint64 horizon;
} RingSet;

void ring_set_init(RingSet *set);
void ring_set_clear(RingSet *set);

/* The ring of `cpu`, made on first use. */
Ring *ring_set_for_cpu(RingSet *set, int cpu, gsize size);

/* Begins a pass over the records up to `horizon`. */
void ring_set_begin(RingSet *set, gint64 horizon);

/* The oldest record of the pass, or NULL. */
const Record *ring_set_peek(RingSet *set);
void ring_set_pop(RingSet *set);
