/*
 * Unwinds the running task's user stack in the kernel, by the rules that the recorder has put in
 * the table. Where a rule is missing it copies the stack, from which the recorder learns more.
 */
#pragma once

#include "scratch.h"

enum { FRAMES_A_CALL = 4 };

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, RULE_SETS);
    __type(key, __u32);
    __type(value, RuleSet);
} rules SEC(".maps");

/* Neighbouring frames come with one read. It stops at the page's end, as the next may be absent. */
INLINE bool read_word(Scratch *scratch, __u64 address, __u64 *word)
{
    if (address - scratch->window_base >= scratch->window_size) {
        __u64 size = PAGE - address % PAGE;
        barrier_var(size);
        size = size < WINDOW ? size : WINDOW;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        if (address % WORD || bpf_probe_read_user(scratch->window, size, (void *)address))
            return false;
        scratch->window_base = address;
        scratch->window_size = size;
    }
    *word = scratch->window[(address - scratch->window_base) / WORD % (WINDOW / WORD)];
    return address % WORD == 0;
}

INLINE WalkRule find_rule(__u64 key)
{
    __u32 index = rule_set_of(key);
    const volatile RuleSet *set = bpf_map_lookup_elem(&rules, &index);
    for (int way = 0; set && way < RULE_WAYS; way++) {
        __u64 rule = set->ways[way].rule;
        if ((set->ways[way].check ^ rule) == key)
            return (WalkRule){.bits = rule};
    }
    return (WalkRule){.bits = 0};
}

/* These return 1 to stop, as bpf_loop() asks. */
INLINE long walk_frame(Scratch *scratch)
{
    __u64 pc = scratch->pc;
    WalkRule rule = find_rule(rule_key(scratch->stack.space, pc, scratch->stack.frame_count));
    int kind = rule.label & LABEL_KIND;
    scratch->stack.ending = WALK_MISSED;
    if (!kind || pc >> ADDRESS_BITS || (kind == RULE_ENDS_WITHOUT_FRAME_POINTER && scratch->fp))
        return 1;
    if (kind <= RULE_BY_FRAME_POINTER) {
        __u64 base = kind == RULE_BY_STACK_POINTER ? scratch->sp : scratch->fp;
        __u64 top = base + (__u64)rule.top * WORD, fp = scratch->fp, caller;
        if (top <= scratch->sp ||
            (rule.frame_pointer_slot &&
             !read_word(scratch, top + (__s64)rule.frame_pointer_slot * WORD, &fp)) ||
            !read_word(scratch, top + (__s64)rule.return_slot * WORD, &caller))
            return 1;
        scratch->pc = caller;
        scratch->sp = top;
        scratch->fp = fp;
    }
    pc |= (__u64)rule.label << ADDRESS_BITS;
    append_word(scratch, pc);
    scratch->stack.hash = hash_add(scratch->stack.hash, pc);
    scratch->stack.frame_count++;
    scratch->stack.ending = kind == RULE_CHANGES_STACK                     ? WALK_CHAINED
                            : kind > RULE_BY_FRAME_POINTER || !scratch->pc ? WALK_WHOLE
                                                                           : WALK_TOO_DEEP;
    return scratch->stack.ending != WALK_TOO_DEEP;
}

/* A call costs as much as a frame where the processor's returns are guarded. */
static long walk_frames(__attribute__((unused)) __u32 index, Scratch **shared)
{
#pragma unroll
    for (int i = 0; i < FRAMES_A_CALL; i++)
        if (walk_frame(*shared))
            return 1;
    return 0;
}

static long chain_frame(__attribute__((unused)) __u32 index, Scratch **shared)
{
    Scratch *scratch = *shared;
    __u64 next, caller;
    if (!scratch->fp || !read_word(scratch, scratch->fp, &next) ||
        !read_word(scratch, scratch->fp + WORD, &caller))
        return 1;
    append_word(scratch, caller);
    scratch->stack.hash = hash_add(scratch->stack.hash, caller);
    scratch->stack.chained_count++;
    scratch->fp = next;
    return 0;
}

static long copy_page(__attribute__((unused)) __u32 index, Scratch **shared)
{
    Scratch *scratch = *shared;
    __u64 address = scratch->sp + scratch->stack.copy_size, size = PAGE - address % PAGE;
    __u64 left = scratch->stack.copy_room - scratch->stack.copy_size;
    size = size < left ? size : left;
    barrier_var(size);
    if (size == 0 || size > PAGE ||
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        bpf_probe_read_user(record_at(scratch, scratch->end), size, (void *)address))
        return 1;
    scratch->stack.copy_size += size;
    scratch->end += size;
    return 0;
}

/* Leaves room for the TracedStack, which end_stack() fills in. */
INLINE __u64 begin_stack(Scratch *scratch)
{
    __builtin_memset(&scratch->stack, 0, sizeof scratch->stack);
    scratch->end += sizeof scratch->stack;
    return scratch->end - sizeof scratch->stack;
}

INLINE void end_stack(Scratch *scratch, __u64 start)
{
    *(TracedStack *)record_at(scratch, start) = scratch->stack;
}

INLINE void add_kernel_chain(void *context, Scratch *scratch)
{
    long size =
        bpf_get_stack(context, record_at(scratch, scratch->end), MOST_KERNEL_FRAMES * WORD, 0);
    scratch->stack.kernel_count = size > 0 ? (__u64)size / WORD : 0;
    scratch->end += (__u64)scratch->stack.kernel_count * WORD;
}

/* The kernel's own threads in a process, as io_uring's, have no program counter. */
INLINE bool has_user_stack(const struct task_struct *task, const Registers *registers)
{
    return !(task->flags & (PF_EXITING | PF_KTHREAD)) && registers->cs == USER_CODE_SEGMENT &&
           registers->ip;
}

/* Processes of one program that is loaded at one address share their rules. */
INLINE void walk_stack(Scratch *scratch, const struct task_struct *task, const Registers *registers)
{
    scratch->pc = registers->ip;
    scratch->sp = scratch->first_sp = registers->sp;
    scratch->fp = registers->bp;
    scratch->stack.space = hash_add(task->mm->start_code << 20, task->mm->end_code);
    bpf_loop(MOST_WALKED_FRAMES / FRAMES_A_CALL, walk_frames, &scratch, 0);
    if (scratch->stack.ending == WALK_CHAINED)
        bpf_loop(MOST_CHAINED_FRAMES, chain_frame, &scratch, 0);
}

/* No stack reaches past a thread's control block, or past the first thread's arguments. */
INLINE __u64 limit_copy(const struct task_struct *task, __u64 sp, __u64 size)
{
    enum { MARGIN = 64 };
    __u64 to_block = task->thread.fsbase + MARGIN - sp,
          to_arguments = task->mm->start_stack + MARGIN - sp;
    size = to_block < size ? to_block : size;
    return (to_arguments < size ? to_arguments : size) & ~(__u64)(WORD - 1);
}

/*
 * Completes a walk that missed. Only the innermost frame's registers are all known, so the copy
 * begins there, unless the walk has come so far that the copy would add little.
 */
INLINE void add_copy(Scratch *scratch, const struct task_struct *task, const Registers *registers,
                     __u64 size)
{
    bool starts_over = scratch->sp - scratch->first_sp < size / 2;
    if (starts_over) {
        scratch->end -= (__u64)scratch->stack.frame_count * WORD;
        scratch->stack.frame_count = 0;
        scratch->pc = registers->ip;
        scratch->sp = registers->sp;
        scratch->fp = registers->bp;
    }
    __u64 fp = scratch->fp, known = starts_over ? ~(__u64)0 : 0;
    bpf_loop(MOST_CHAINED_FRAMES, chain_frame, &scratch, 0);

    /* In the order of perf's samples. */
    __u64 *copy = record_at(scratch, scratch->end);
    copy[0] = registers->ax & known;
    copy[1] = registers->bx & known;
    copy[2] = registers->cx & known;
    copy[3] = registers->dx & known;
    copy[4] = registers->si & known;
    copy[5] = registers->di & known;
    copy[6] = fp;
    copy[7] = scratch->sp;
    copy[8] = scratch->pc;
    copy[9] = registers->r8 & known;
    copy[10] = registers->r9 & known;
    copy[11] = registers->r10 & known;
    copy[12] = registers->r11 & known;
    copy[13] = registers->r12 & known;
    copy[14] = registers->r13 & known;
    copy[15] = registers->r14 & known;
    copy[16] = registers->r15 & known;
    scratch->end += (__u64)COPIED_REGISTERS * WORD;

    scratch->stack.copy_room = scratch->sp % WORD ? 0 : limit_copy(task, scratch->sp, size);
    bpf_loop(MOST_COPIED_BYTES / PAGE + 1, copy_page, &scratch, 0);
}
