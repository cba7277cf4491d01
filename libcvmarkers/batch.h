/*
 * A thread's batch, and the two things that a hot loop does to it: to repeat a marker, and to leave
 * a span. The library does these itself, as a call costs a tenth of a span. Whenever one declines,
 * the module takes over (lttng/batching.c).
 *
 * A time is the last reading of CLOCK_MONOTONIC plus the cycles since. Cycles count only for a
 * short window, so that no drift adds up, and a counter that jumps is not believed.
 */
#pragma once

#include <string.h>

#include "batch-pool.h"
#include "module.h"
#include "processor.h"

struct cv_batch {
    struct cv_slot *slot; /* NULL while the thread's markers are plain */
    bool is_busy;         /* a signal handler that finds it so makes a plain marker */
    uint32_t used;        /* the slot's, where no other process can change it */
    uint64_t next_span;
    uint64_t anchor;        /* the cycles at the last time record, or 0 */
    uint64_t scale;         /* the pool's */
    const uint64_t *window; /* in cycles; 0 if they are not to be used */
};

/* The module's variable is in static TLS, which is equally far from each thread's pointer. */
static inline struct cv_batch *cv_batch_of_thread(const struct cv_module *module)
{
    return (struct cv_batch *)((char *)cv_thread_pointer() + *module->batch_offset);
}

/* These fences order the batch's members against this thread's signal handlers. */
static inline bool cv_batch_lock(struct cv_batch *batch)
{
    if (batch->is_busy)
        return false;
    batch->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static inline void cv_batch_unlock(struct cv_batch *batch)
{
    atomic_signal_fence(memory_order_seq_cst);
    batch->is_busy = false;
}

static inline uint16_t *cv_slot_hint(struct cv_slot *slot, const struct cv_source *source,
                                     uint32_t style, int category, const char *text)
{
    uint32_t key = (uint32_t)(uintptr_t)text + (uint32_t)(uintptr_t)source + style * 0x1001 +
                   (uint32_t)category * 0x101;
    return &slot->by_address[key * 0x9e3779b1 >> (32 - CV_ADDRESS_BITS)];
}

/* The text is compared as well, since its address may have been used for another. */
static inline bool cv_site_is(const struct cv_site *site, const struct cv_source *source,
                              uint32_t style, int category, const char *text)
{
    return site->style == style && site->category == category &&
           site->series == __atomic_load_n(&source->number, __ATOMIC_RELAXED) &&
           strcmp(site->strings, text) == 0;
}

/* Gives the nanoseconds since the last time record, if the cycle counter can tell. */
static inline bool cv_batch_read_cycles(const struct cv_batch *batch, uint32_t *elapsed)
{
    uint64_t window = *batch->window;
    if (!window)
        return false;
    uint64_t cycles = cv_cycles() - batch->anchor;
    *elapsed = (uint32_t)(cycles * batch->scale >> 32);
    return cycles < window;
}

static inline void cv_batch_publish(struct cv_batch *batch, uint32_t units)
{
    batch->used += units;
    /* The recorder sees whole records only. */
    atomic_store_explicit(&batch->slot->used, batch->used, memory_order_release);
}

static inline bool cv_batch_append(struct cv_batch *batch, enum cv_record_type type,
                                   uint32_t reference)
{
    uint32_t elapsed;
    if (batch->used == CV_SLOT_UNITS || !cv_batch_read_cycles(batch, &elapsed))
        return false;
    batch->slot->units[batch->used] = cv_record_head(type, reference, elapsed);
    cv_batch_publish(batch, 1);
    return true;
}

/* Returns the marker's id, or 0. A text with a '%' may be a format, so its site has no hint. */
static inline uint64_t cv_batch_repeat(struct cv_batch *batch, const struct cv_source *source,
                                       uint32_t style, int category, const char *text)
{
    if (!text || !cv_batch_lock(batch))
        return 0;
    uint64_t id = 0;
    uint32_t place = batch->slot ? *cv_slot_hint(batch->slot, source, style, category, text) : 0;
    if (place &&
        cv_site_is((const struct cv_site *)&batch->slot->units[place], source, style, category,
                   text) &&
        cv_batch_append(batch, CV_RECORD_MARK, place))
        id = batch->next_span++;
    cv_batch_unlock(batch);
    return id;
}

static inline bool cv_batch_leave_near(struct cv_batch *batch, uint64_t id)
{
    if (!cv_batch_lock(batch))
        return false;
    uint64_t distance = batch->next_span - id;
    bool is_done = batch->slot && distance < CV_REFERENCES &&
                   cv_batch_append(batch, CV_RECORD_LEAVE, (uint32_t)distance);
    cv_batch_unlock(batch);
    return is_done;
}
