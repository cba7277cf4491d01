/*
 * The file that holds the threads' buffers under cvviz record --batch. The recorder makes it in
 * LTTNG_HOME, and each process maps it, so that what a thread has buffered outlives the thread.
 *
 * A thread owns a slot. It appends records, and publishes each by raising `used`. Every record is
 * then written out once, by whoever changes the claim first:
 *
 * - The recorder copies the units, and then swaps in a claim that has taken them. If the claim has
 *   changed meanwhile, the copy may be torn, and is dropped.
 * - The thread seals the claim, fires a tracepoint for what was not taken, zeroes `used`, and
 *   opens the next generation. LTTng may lack a sealed slot that has units left, so the recorder
 *   takes it once the thread is dead. If both have it after all, the reader drops the second.
 */
#pragma once

#include <stdatomic.h>

#include "batch-format.h"

/* The name changes with any change to this file. */
#define CV_POOL_FILE "cvmarkers-batches-1"

/* A claim is a generation in the upper half, this bit, and the number of units taken. */
#define CV_CLAIM_SEALED (UINT64_C(1) << 31)

enum {
    CV_SLOT_SIZE = 16 << 10, /* LTTng's smallest sub-buffer must hold one */
    CV_SLOTS = 16 << 10,
    CV_SLOT_UNITS = 3312,
    CV_HINT_BITS = 7,
    CV_CONTENTS = 512, /* over twice the sites that fit a slot */
};

/* The site that a call with this text last had. */
struct cv_hint {
    _Alignas(16) const char *text; /* the alignment gives a 32-bit program the same size */
    uint32_t tag;
    int16_t category;
    uint16_t site;
};

struct cv_slot {
    _Atomic uint64_t claim;
    _Atomic uint32_t used;
    _Atomic int32_t tid; /* 0 in a slot that is free, or is only being acquired */
    int32_t pid;
    uint64_t pid_namespace; /* its inode, or 0 */
    uint64_t first_span;

    /* The thread's own: where its sites are, by their text's address and by their content. */
    _Alignas(64) struct cv_hint hints[1 << CV_HINT_BITS];
    uint16_t by_content[CV_CONTENTS];

    uint32_t units[CV_SLOT_UNITS];
};

_Static_assert(sizeof(struct cv_slot) == CV_SLOT_SIZE, "slots fill whole pages");

struct cv_pool {
    uint64_t scale;            /* nanoseconds in 2^32 cycles; 0 if the counter is not stable */
    _Atomic uint32_t capacity; /* how many slots are allocated; touching another is a SIGBUS */
    _Atomic uint64_t lost;     /* events in discarded batches, beyond the one that LTTng counts */
    _Atomic uint64_t owned[CV_SLOTS / 64];
    _Alignas(4096) struct cv_slot slots[CV_SLOTS];
};

static inline struct cv_site *cv_slot_site(struct cv_slot *slot, uint32_t place)
{
    return (struct cv_site *)&slot->units[place];
}

static inline uint32_t cv_claim_taken(uint64_t claim)
{
    return claim & (CV_CLAIM_SEALED - 1);
}

/* Empties a slot whose claim is sealed, or whose thread has gone. */
static inline void cv_slot_open(struct cv_slot *slot)
{
    uint64_t generation = (atomic_load_explicit(&slot->claim, memory_order_relaxed) >> 32) + 1;
    atomic_store_explicit(&slot->used, 0, memory_order_relaxed);
    /* Release: a reader that sees the new claim also sees the empty slot and its new ids. */
    atomic_store_explicit(&slot->claim, generation << 32, memory_order_release);
}

static inline void cv_pool_release(struct cv_pool *pool, struct cv_slot *slot)
{
    size_t index = (size_t)(slot - pool->slots);
    atomic_store_explicit(&slot->tid, 0, memory_order_relaxed);
    cv_slot_open(slot);
    /* Release: the slot's next owner sees the stores above. */
    atomic_fetch_and_explicit(&pool->owned[index / 64], ~(UINT64_C(1) << index % 64),
                              memory_order_release);
}
