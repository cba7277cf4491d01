/* The system call that a task is in, and what that waits for. */
#pragma once

#include <asm/errno.h>
#include <asm/unistd.h>
#include <linux/futex.h>

#include "files.h"
#include "viewer/format/futex-words.h"

/* NOLINTBEGIN(performance-no-int-to-ptr) */
/* On the way out of a system call, as in a stop or the freezer, the result is already set. */
INLINE long find_system_call(const struct task_struct *task, const Registers *registers)
{
    return (task->flags & PF_KTHREAD) || registers->cs != USER_CODE_SEGMENT || !registers->ip ||
                   (long)registers->ax != -ENOSYS
               ? -1
               : (long)registers->orig_ax;
}

/* A sleep in one of these that a signal could end has one reason, so it needs no chain. */
INLINE bool call_tells_reason(long number)
{
    switch (number) {
    case __NR_futex:
    case __NR_read:
    case __NR_readv:
    case __NR_write:
    case __NR_writev:
    case __NR_recvfrom:
    case __NR_recvmsg:
    case __NR_sendto:
    case __NR_sendmsg:
    case __NR_accept:
    case __NR_accept4:
    case __NR_poll:
    case __NR_ppoll:
    case __NR_select:
    case __NR_pselect6:
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_wait4:
        return true;
    default:
        return false;
    }
}

/* As in system-call.c: a pointer on the stack leads to a record that has the condition. */
static long find_condition_words(__u32 index, Scratch **shared)
{
    Scratch *scratch = *shared;
    TracedCall *call = (TracedCall *)(scratch->record + sizeof(TracedSwitch));
    __u64 slot = (scratch->window[index % (WINDOW / WORD)] - scratch->window_base) / WORD + 1;
    if (slot >= WINDOW / WORD)
        return 0;
    __u64 offset = (call->arguments[0] & ~(__u64)7) - scratch->window[slot];
    if (offset == CONDITION_WORDS_OLD || offset == CONDITION_WORDS_NEW)
        call->condition_words = offset;
    return call->condition_words != 0;
}

INLINE void read_arguments(TracedCall *call, const Registers *registers)
{
    call->arguments[0] = registers->di;
    call->arguments[1] = registers->si;
    call->arguments[2] = registers->dx;
    call->arguments[3] = registers->r10;
    call->arguments[4] = registers->r8;
}

INLINE void read_awaited(Scratch *scratch, TracedCall *call, const Registers *registers)
{
    read_arguments(call, registers);
    if (call->number == __NR_poll || call->number == __NR_ppoll)
        bpf_probe_read_user(call->first_entry, WORD, (void *)call->arguments[0]);
    else if (call->number == __NR_futex_waitv)
        bpf_probe_read_user(call->first_entry, sizeof call->first_entry,
                            (void *)call->arguments[0]);
    else if (call->number == __NR_futex &&
             (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
             !bpf_probe_read_user(scratch->window, WINDOW, (void *)registers->sp)) {
        scratch->window_base = registers->sp;
        scratch->window_size = registers->sp % WORD ? 0 : WINDOW;
        bpf_loop(WINDOW / WORD, find_condition_words, &scratch, 0);
    }
}

/* Each call that waits on a descriptor has it first, or in its list. An address is too large for
 * one. */
INLINE void add_file(void *context, const struct task_struct *task, TracedCall *call, NamingUse use,
                     __u64 *time)
{
    bool polls = call->number == __NR_poll || call->number == __NR_ppoll;
    __u64 fd = polls ? (__u32)call->first_entry[0] : call->arguments[0];
    bool has_none = call->number < 0 || call->number == __NR_futex ||
                    call->number == __NR_clock_nanosleep || call->number == __NR_select ||
                    call->number == __NR_pselect6 || (polls && (__u32)call->arguments[1] != 1);
    call->file = has_none ? 0 : identify_file(context, task, fd, use, time);
}
/* NOLINTEND(performance-no-int-to-ptr) */
