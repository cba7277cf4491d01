/* This process's view of the recorder's pool of buffers. Safe in a signal handler once open. */
#pragma once

#include "identity.h"
#include "libcvmarkers/batch.h"

/* Maps the pool, if LTTNG_HOME has one. */
bool cv_pool_open(void);

/*
 * False without a pool, and in the child of a fork that ran no handlers: its slot is the parent's.
 */
bool cv_pool_is_usable(void);

/* For the child of a fork(). With `is_midway`, a write to the parent's slot is still to come. */
void cv_pool_inherit(bool is_midway);

/* Gives the batch a slot and the clock's constants, unless all slots are owned. */
bool cv_pool_acquire(struct cv_batch *batch, const struct cv_identity *self);
void cv_pool_give_back(struct cv_slot *slot);

void cv_pool_count_lost(uint64_t events);
