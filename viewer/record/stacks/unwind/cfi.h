/*
 * How to get from a frame to its caller's. libdw finds the rules; we keep them for each address and
 * evaluate them ourselves, which is what lets unwinding keep up with a recording.
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

#include "viewer/symbols/arch.h"

typedef struct {
    guint64 registers[ARCH_MAX_REGISTERS];
    const guint8 *stack; /* the sample's copy, which begins at `stack_base` */
    guint64 stack_base, stack_size;
} Machine;

gboolean machine_read(const Machine *machine, guint64 address, void *bytes, gsize size);

typedef struct Rules Rules;

/* Takes `frame`. Free the result with g_free(). */
Rules *rules_new(Dwarf_Frame *frame);

/* The caller of a signal frame was interrupted, so its address is no return address. */
gboolean rules_are_for_signal(const Rules *rules);

/* Whether the return address is still in the link register, and `machine` does not know that. */
gboolean rules_lack_return_address(const Rules *rules, const Machine *machine);

/* The caller's stack pointer. */
gboolean rules_find_frame_address(const Rules *rules, const Machine *machine, guint64 *address);

/* Sets the stack pointer by the frame pointer, if the function keeps one. */
gboolean rules_find_stack_pointer(const Rules *rules, Machine *machine);

typedef enum { STEP_TAKEN, STEP_OUTERMOST, STEP_FAILED } Step;

Step rules_step(const Rules *rules, Machine *machine);
