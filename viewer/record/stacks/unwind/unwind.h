/*
 * record/stacks/unwind: follows a copy of a thread's stack from its registers to its outermost
 * frame.
 *
 * Each step takes the first of these that works:
 * 1. the address's rule (cfi.c), which is from DWARF, from Go's table, or from the instructions;
 * 2. the frame pointer, for JIT code and for code in which no rule can be found;
 * 3. the kernel's own walk of the frame pointers, past the copy's end and onto another stack.
 * missing-registers.c recovers what /proc does not show of a blocked thread.
 *
 * With eBPF, each step that is simple enough goes into a table (rule-table.c), by which the kernel
 * then walks such stacks itself. Its frames only need their numbers here.
 *
 * - A rule names the code that it was made for. A walk by the rule of other code is cut there.
 * - A step that no table vouches for must lead to just after a call, or into JIT code.
 * - A stack that cannot be followed to its end has FRAME_CUT outermost, with the reason.
 */
#pragma once

#include "rule-table.h"
#include "viewer/record/stacks/address-space.h"

typedef struct {
    gint64 time;
    const char *note; /* becomes the innermost frame, and must outlive the catalog; or NULL */
    gsize stack_room; /* how much the kernel tried to copy */
    gboolean has_all_registers;
    const guint64 *callers; /* the return addresses that the kernel found by frame pointers */
    gsize caller_count;

    /* With eBPF: the frames that were walked, which come before the copy's if there is one. */
    const TracedStack *walk;
    const guint64 *frames;
    RuleTable *rules;
} StackSample;

/* The number of a walked stack that has been seen before, or 0. */
guint32 unwind_recall(const AddressSpace *space, const StackSample *sample);

guint32 unwind(Catalog *catalog, AddressSpace *space, Machine machine, StackSample sample);
