/*
 * What all of the eBPF programs use: the settings, and the room in which a record is put together.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "kernel-types.h"
#include "records.h"
#include "viewer/record/privileged/source-ids.h"

#define INLINE static inline __attribute__((always_inline))

#define MAP(name, kind, entries, Value)                                                            \
    struct {                                                                                       \
        __uint(type, kind);                                                                        \
        __uint(max_entries, entries);                                                              \
        __type(key, __u32);                                                                        \
        __type(value, Value);                                                                      \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

const volatile TracerSettings settings SEC(".rodata.settings");

enum { PAGE = 4096, WORD = 8, WINDOW = 512, RECORD_ROOM = 1 << 16 };

/* One CPU's. Its users run with interrupts off, so they never overlap. */
typedef struct {
    __u64 pc, sp, fp, first_sp;
    __u64 window_base, window_size;
    __u64 end;      /* of the record so far */
    __u64 time;     /* of the same */
    __u64 occupant; /* the task that the last switch gave this CPU to; exec can change its pid */
    TracedStack stack;
    __u64 window[WINDOW / WORD];
    /* The second half is never used. It lets the verifier see that a masked offset is safe. */
    __u8 record[2 * RECORD_ROOM] __attribute__((aligned(WORD)));
} Scratch;

MAP(scratches, BPF_MAP_TYPE_ARRAY, 1, Scratch); /* by CPU; too large for a per-CPU map */

INLINE Scratch *get_scratch(void)
{
    __u32 cpu = bpf_get_smp_processor_id();
    Scratch *scratch = bpf_map_lookup_elem(&scratches, &cpu);
    if (!scratch)
        return NULL;
    scratch->window_size = 0;
    scratch->time = bpf_ktime_get_ns();
    return scratch;
}

INLINE void *get_entry(void *map, __u32 index)
{
    return bpf_map_lookup_elem(map, &index);
}

INLINE void *record_at(Scratch *scratch, __u64 offset)
{
    barrier_var(offset);
    return scratch->record + (offset & (RECORD_ROOM - WORD));
}

INLINE void append_word(Scratch *scratch, __u64 word)
{
    *(__u64 *)record_at(scratch, scratch->end) = word;
    scratch->end += WORD;
}

INLINE const Registers *registers_of(struct task_struct *task)
{
    return (const Registers *)bpf_task_pt_regs(task); /* NOLINT(performance-no-int-to-ptr) */
}
