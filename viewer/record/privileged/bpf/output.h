/*
 * Sends records to the recorder. Those of switches and wake-ups go into a ring of our own, which
 * has the layout of a perf buffer and costs a third as much. All others go through perf.
 */
#pragma once

#include <linux/perf_event.h>

#include "scratch.h"

#define BUFFERS(name)                                                                              \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);                                               \
        __uint(map_flags, BPF_F_PRESERVE_ELEMS);                                                   \
        __uint(key_size, sizeof(__u32));                                                           \
        __uint(value_size, sizeof(__u32));                                                         \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

BUFFERS(state_buffers);
BUFFERS(stack_buffers);

/* By CPU: a RingControl, and then the ring. The loader sets the sizes. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, WORD);
} rings SEC(".maps");

/* The recorder polls this one, which only ever says that a ring is filling. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, PAGE);
} doorbell SEC(".maps");

enum {
    SAMPLE_WORDS = 4, /* the header, an event's id, the task's ids and the time */
    LOST_WORDS = 6,
    MOST_RING_WORDS = (sizeof(TracedSwitch) + sizeof(TracedCall) + sizeof(TracedStack)) / WORD +
                      MOST_KERNEL_FRAMES + MOST_INLINE_FRAMES,
};

/* perf puts the size in front by itself. */
INLINE long send(void *context, void *buffers, TracedHead *head, __u64 size)
{
    size -= sizeof head->size;
    barrier_var(size);
    return size < RECORD_ROOM
               ? bpf_perf_event_output(context, buffers, BPF_F_CURRENT_CPU, &head->source, size)
               : -1;
}

INLINE void put_word(volatile RingControl *ring, __u64 *head, __u64 word)
{
    __u64 offset = *head;
    barrier_var(offset);
    *(volatile __u64 *)((volatile char *)(ring + 1) + (offset & (settings.ring_size - WORD))) =
        word;
    *head += WORD;
}

/* `ids` has the process's id in its lower half, and the thread's in the upper. */
__attribute__((noinline)) int push_to_ring(__u32 cpu, __u64 words, __u64 ids, __u64 time)
{
    volatile RingControl *ring = get_entry(&rings, cpu);
    const Scratch *scratch = get_entry(&scratches, cpu);
    if (!ring || !scratch || !ring->is_on || words > MOST_RING_WORDS)
        return 0;
    __u64 head = ring->head, lost = ring->lost;
    if (head - ring->tail + (LOST_WORDS + SAMPLE_WORDS + words) * WORD > settings.ring_size) {
        ring->lost = lost + 1;
        return 0;
    }
    if (lost) {
        put_word(ring, &head, PERF_RECORD_LOST | (__u64)LOST_WORDS * WORD << 48);
        put_word(ring, &head, 0);
        put_word(ring, &head, lost);
        put_word(ring, &head, ids);
        put_word(ring, &head, time);
        put_word(ring, &head, 0);
        ring->lost = 0;
    }
    put_word(ring, &head, PERF_RECORD_SAMPLE | (SAMPLE_WORDS + words) * WORD << 48);
    put_word(ring, &head, 0);
    put_word(ring, &head, ids);
    put_word(ring, &head, time);
    for (__u64 i = 0; i < MOST_RING_WORDS && i < words; i++)
        put_word(ring, &head, ((const __u64 *)scratch->record)[i]);
    /* x86-64 keeps stores in order, so whoever sees this head sees the record. */
    ring->head = head;
    if (head - ring->rung >= settings.ring_size / 4) {
        ring->rung = head;
        bpf_ringbuf_output(&doorbell, &head, sizeof head, BPF_RB_FORCE_WAKEUP);
    }
    return 0;
}

/* Sends the record in `scratch`. In a PID namespace, perf's header has the task's ids there. */
INLINE void send_state(void *context, Scratch *scratch, const struct task_struct *task, __u64 size)
{
    if (settings.uses_rings)
        push_to_ring(task->thread_info.cpu, size / WORD, (__u64)task->pid << 32 | (__u32)task->tgid,
                     scratch->time);
    else
        send(context, &state_buffers, (TracedHead *)scratch->record, size);
}
