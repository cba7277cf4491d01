/*
 * Puts markers into the calling thread's batch. Whatever cannot go there is left to a plain
 * tracepoint: without a pool or a free slot, for a long text, in a handler that interrupts a
 * marker, and after the thread's destructors.
 */
#pragma once

#include "libcvmarkers/batch.h"

extern ptrdiff_t cv_batching_offset;

/* Returns the marker's id, or 0 if it must be plain. */
uint64_t cv_batching_add(const struct cv_marker *marker);
bool cv_batching_leave(enum cv_kind kind, uint64_t id);

/* Allocates what the calling thread's first batch would, which may be in a signal handler. */
void cv_batching_prepare_thread(void);

/* These are defined beside the tracepoints. The second says whether LTTng took the batch. */
bool cv_tracepoints_take_batches(void);
bool cv_tracepoints_fire_batch(struct cv_slot *slot, uint32_t taken, uint32_t used);
