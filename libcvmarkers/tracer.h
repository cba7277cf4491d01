/* What cv_enable() loads. Both are set once, and stay for the life of the process. */
#pragma once

#include <stdatomic.h>

#include "libcvmarkers/providers/providers.h"
#include "module.h"

extern _Atomic(const struct cv_module *) cv_tracer_module;

/* The module's batch_offset, or 0 without it. */
extern __attribute__((visibility("hidden"))) _Atomic ptrdiff_t cv_tracer_batch_offset;

/* Acquires what the loader released: the module's tables and its provider file. */
static inline const struct cv_module *cv_tracer(void)
{
    return atomic_load_explicit(&cv_tracer_module, memory_order_acquire);
}

/* LTTng's own thread writes these words, and orders nothing by them. */
static inline bool cv_tracepoint_is_on(const int *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED) != 0;
}
