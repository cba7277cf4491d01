/* The recorder's side of the eBPF programs' own rings. */
#pragma once

#include "perf-buffer.h"

/* All zero is empty. */
typedef struct {
    guint8 *mapping;
    gsize ring_size, count;
    int doorbell; /* readable when a ring is filling */
    guint8 *positions;
} BpfRings;

/* Each takes `fd`. */
gboolean bpf_rings_map(BpfRings *rings, int fd, gsize ring_size, gsize count, GError **error);
gboolean bpf_rings_map_doorbell(BpfRings *rings, int fd, GError **error);
void bpf_rings_clear(BpfRings *rings);

/* A buffer that reads the CPU's ring, or NULL if it has none. */
PerfBuffer *bpf_rings_open(const BpfRings *rings, int cpu);

/* Makes the doorbell unreadable until it is rung again. */
void bpf_rings_answer(const BpfRings *rings);
