/*
 * A handle is a slot's number and a count of the slot's uses. Slots are never given back to the
 * system, so a handle that is left twice finds a count that has moved on, where a pointer from
 * malloc() would corrupt the host's heap. Nothing locks, so fork() may come at any time.
 *
 * Free slots wait on several stacks, chosen by the entering thread, so that threads seldom share a
 * cache line. The newest is taken first, so only as much of the table is touched as spans are open.
 */
#include "vs-spans.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { NUMBER_BITS = 18, SLOTS = 1 << NUMBER_BITS, STACK_BITS = 6, CACHE_LINE = 64 };

/* Slot 0 is never used: it ends a stack, and no handle is NULL. */
struct slot {
    alignas(CACHE_LINE) _Atomic uintptr_t handle; /* 0 while it is free */
    uintptr_t uses;
    _Atomic uint32_t next;
    unsigned stack;
    cv_span span;
};

struct table {
    /* The top slot's number, under a count of changes that makes a stale exchange fail. */
    struct {
        alignas(CACHE_LINE) _Atomic uint64_t top;
    } stacks[1 << STACK_BITS];
    _Atomic uint32_t used;
    struct slot slots[SLOTS];
};

static _Atomic(struct table *) the_table;

/* Mapped at first use, so that a program that is never recorded pays nothing for it. */
static struct table *get_table(void)
{
    struct table *table = atomic_load(&the_table);
    if (table)
        return table;
    struct table *fresh = mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh == MAP_FAILED)
        return NULL;
    if (atomic_compare_exchange_strong(&the_table, &table, fresh))
        return fresh;
    munmap(fresh, sizeof *fresh);
    return table;
}

static uint64_t with_top(uint64_t old, uint32_t number)
{
    return ((old >> NUMBER_BITS) + 1) << NUMBER_BITS | number;
}

/* The exchanges of pop() and push() order one owner's use of a slot before the next one's. */
static uint32_t pop(struct table *table, unsigned stack)
{
    _Atomic uint64_t *top = &table->stacks[stack].top;
    uint64_t old = atomic_load(top);
    while (old % SLOTS &&
           !atomic_compare_exchange_weak(top, &old, with_top(old, table->slots[old % SLOTS].next)))
        continue;
    return old % SLOTS;
}

static void push(struct table *table, uint32_t number)
{
    struct slot *slot = &table->slots[number];
    _Atomic uint64_t *top = &table->stacks[slot->stack].top;
    uint64_t old = atomic_load(top);
    do
        atomic_store_explicit(&slot->next, old % SLOTS, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(top, &old, with_top(old, number)));
}

static uint32_t take_unused(struct table *table)
{
    uint32_t used = atomic_load(&table->used);
    while (used < SLOTS - 1)
        if (atomic_compare_exchange_weak(&table->used, &used, used + 1))
            return used + 1;
    return 0;
}

static uint32_t find_slot(struct table *table, unsigned stack)
{
    uint32_t number = pop(table, stack);
    if (!number)
        number = take_unused(table);
    for (unsigned other = 0; !number && other < 1 << STACK_BITS; other++)
        number = pop(table, other);
    return number;
}

PCV_SPAN cv_vs_spans_put(cv_span span)
{
    unsigned stack = (uintptr_t)pthread_self() * 0x9e3779b97f4a7c15ULL >> (64 - STACK_BITS);
    struct table *table = get_table();
    uint32_t number = table ? find_slot(table, stack) : 0;
    if (!number)
        return NULL;
    struct slot *slot = &table->slots[number];
    uintptr_t handle = ++slot->uses << NUMBER_BITS | number;
    slot->stack = stack;
    slot->span = span;
    /* Releases the slot's contents to the thread that leaves. */
    atomic_store_explicit(&slot->handle, handle, memory_order_release);
    return (PCV_SPAN)handle;
}

cv_span cv_vs_spans_take(PCV_SPAN handle)
{
    struct table *table = atomic_load(&the_table);
    uintptr_t expected = (uintptr_t)handle;
    uint32_t number = expected % SLOTS;
    if (!table || !number ||
        !atomic_compare_exchange_strong(&table->slots[number].handle, &expected, 0))
        return (cv_span){0, 0};
    cv_span span = table->slots[number].span;
    push(table, number);
    return span;
}
