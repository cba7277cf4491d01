/*
 * A thread's batch, and its two fast paths: repeating a marker, and leaving a span. They are
 * inlined in the library, since each function call would add a twentieth to a span's cost. Where a
 * fast path does not apply, the module takes over (lttng/batching.c).
 *
 * A time is the last reading of CLOCK_MONOTONIC plus the cycles since. Cycles are used only for a
 * short window after that reading, so that no drift adds up and a counter that jumps is ignored.
 * The window also ends the fast paths soon after the session has stopped, with no check of their
 * own.
 */
#pragma once

#include <string.h>

#include "batch-pool.h"
#include "module.h"
#include "processor.h"

/* It is set in the ids of batched markers. Plain ones count in the lower half. */
#define CV_BATCH_SPAN (UINT64_C(1) << 63)

#define CV_INLINE static inline __attribute__((always_inline))
#define CV_LIKELY(condition) __builtin_expect(!!(condition), 1)

enum cv_batch_state {
    CV_BATCH_SLOW, /* it has no slot, or no cycle counter */
    CV_BATCH_QUICK,
    CV_BATCH_BUSY, /* a signal handler that finds it so makes a plain marker */
};

struct cv_batch {
    enum cv_batch_state state;
    struct cv_slot *slot;
    uint64_t first_span;    /* the slot's */
    uint64_t anchor;        /* the cycles at the last time record, or 0 */
    uint64_t scale;         /* the pool's */
    const uint64_t *window; /* in cycles; 0 if they are not to be used */
};

/* A marker, but for its text. */
struct cv_key {
    const struct cv_source *source;
    uint32_t style;
    int category;
};

/* The fences order the batch's other members against this thread's signal handlers. */
CV_INLINE void cv_batch_set_state(struct cv_batch *batch, enum cv_batch_state state)
{
    atomic_signal_fence(memory_order_seq_cst);
    batch->state = state;
    atomic_signal_fence(memory_order_seq_cst);
}

CV_INLINE struct cv_hint *cv_hint_find(struct cv_slot *slot, struct cv_key key, const char *text)
{
    uint32_t mixed = (uint32_t)(uintptr_t)text + (uint32_t)(uintptr_t)key.source +
                     key.style * 0x1001 + (uint32_t)key.category * 0x101;
    return &slot->hints[mixed * 0x9e3779b1 >> (32 - CV_HINT_BITS)];
}

/* A text is fixed if nothing can ever put another at its address. */
CV_INLINE uint32_t cv_hint_tag(struct cv_key key, bool is_fixed)
{
    return __atomic_load_n(&key.source->number, __ATOMIC_RELAXED) * 64 + key.style * 2 + is_fixed;
}

/* Gives the nanoseconds since the last time record, if the cycle counter can tell. */
CV_INLINE bool cv_batch_read_cycles(const struct cv_batch *batch, uint32_t *elapsed)
{
    uint64_t cycles = cv_cycles() - batch->anchor;
    *elapsed = (uint32_t)(cycles * batch->scale >> 32);
    return cycles < *batch->window;
}

CV_INLINE uint32_t cv_batch_used(const struct cv_batch *batch)
{
    return atomic_load_explicit(&batch->slot->used, memory_order_relaxed);
}

CV_INLINE bool cv_batch_append(struct cv_batch *batch, uint32_t used, enum cv_record_type type,
                               uint32_t reference)
{
    struct cv_slot *slot = batch->slot;
    uint32_t elapsed;
    if (!CV_LIKELY(used < CV_SLOT_UNITS && cv_batch_read_cycles(batch, &elapsed)))
        return false;
    slot->units[used] = cv_record_head(type, reference, elapsed);
    /* The recorder sees whole records only. */
    atomic_store_explicit(&slot->used, used + 1, memory_order_release);
    return true;
}

/* Returns the marker's id, or 0. A text with a '%' may be a format, and has no hint. */
CV_INLINE uint64_t cv_batch_repeat(struct cv_batch *batch, struct cv_key key, const char *text,
                                   bool is_fixed)
{
    if (!CV_LIKELY(batch->state == CV_BATCH_QUICK))
        return 0;
    cv_batch_set_state(batch, CV_BATCH_BUSY);
    uint64_t id = 0;
    uint32_t used = cv_batch_used(batch);
    const struct cv_hint *hint = cv_hint_find(batch->slot, key, text);
    if (CV_LIKELY(hint->text == text && hint->tag == cv_hint_tag(key, is_fixed) &&
                  hint->category == key.category) &&
        (is_fixed || (text && strcmp(cv_slot_site(batch->slot, hint->site)->strings, text) == 0)) &&
        cv_batch_append(batch, used, CV_RECORD_MARK, hint->site))
        id = (batch->first_span + used) | CV_BATCH_SPAN;
    cv_batch_set_state(batch, CV_BATCH_QUICK);
    return id;
}

CV_INLINE bool cv_batch_leave_near(struct cv_batch *batch, uint64_t id)
{
    if (!CV_LIKELY(batch->state == CV_BATCH_QUICK))
        return false;
    cv_batch_set_state(batch, CV_BATCH_BUSY);
    uint32_t used = cv_batch_used(batch);
    uint64_t distance = batch->first_span + used - id;
    bool is_done = CV_LIKELY(distance < CV_REFERENCES) &&
                   cv_batch_append(batch, used, CV_RECORD_LEAVE, (uint32_t)distance);
    cv_batch_set_state(batch, CV_BATCH_QUICK);
    return is_done;
}
