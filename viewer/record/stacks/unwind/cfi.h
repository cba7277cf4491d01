/*
 * How to get from a frame to its caller's. libdw finds the rules; we keep them for each address and
 * evaluate them ourselves, which is what lets unwinding keep up with a recording.
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

#include "viewer/record/privileged/bpf/records.h"
#include "viewer/symbols/frame-rule.h"

typedef struct {
    guint64 registers[ARCH_MAX_REGISTERS];
    const guint8 *stack; /* the sample's copy, which begins at `stack_base` */
    guint64 stack_base, stack_size;
} Machine;

gboolean machine_read(const Machine *machine, guint64 address, void *bytes, gsize size);

typedef struct Cfi Cfi;

/* Takes `frame`. Free the result with g_free(). */
Cfi *cfi_new(Dwarf_Frame *frame);
Cfi *cfi_from_rule(const FrameRule *rule);

RuleKind cfi_kind(const Cfi *cfi);

/* Whether the frame pointer, at this address, points at this function's frame. */
gboolean cfi_keeps_frame_pointer(const Cfi *cfi);

/* The caller of a signal frame was interrupted, so its address is no return address. */
gboolean cfi_is_for_signal(const Cfi *cfi);

/* Whether the return address is still in the link register, and `machine` does not know that. */
gboolean cfi_lacks_return_address(const Cfi *cfi, const Machine *machine);

/* The caller's stack pointer. */
gboolean cfi_find_frame_address(const Cfi *cfi, const Machine *machine, guint64 *address);

/* Sets the stack pointer by the frame pointer, if the function keeps one. */
gboolean cfi_find_stack_pointer(const Cfi *cfi, Machine *machine);

/* The same step for the eBPF programs, or zeros if it needs more than they can do. */
WalkRule cfi_simplify(const Cfi *cfi);

typedef enum { STEP_TAKEN, STEP_OUTERMOST, STEP_FAILED } Step;

Step cfi_step(const Cfi *cfi, Machine *machine);
