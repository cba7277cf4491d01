/*
 * Recovers the registers that unwinding needs and that /proc/TID/syscall does not show. It has only
 * a blocked thread's stack pointer, program counter and system-call arguments.
 */
#pragma once

#include "viewer/record/stacks/address-space.h"

/* Whether the address is in a binary, just after a call instruction. */
gboolean follows_a_call(const AddressSpace *space, guint64 address);

/*
 * Sets the frame pointer of the function at `location`, if it is unknown. The function's prologue
 * says how far it is from the stack pointer, and a return address must be found there.
 */
gboolean frame_pointer_recover(const AddressSpace *space, const Location *location,
                               Machine *machine);

/*
 * On aarch64, a leaf function keeps its return address in the link register. Its caller's frame
 * record is then at the top of the stack, so this steps from the leaf to its caller's caller.
 *
 * `*caller` is the start of the function between them, or NULL if that was called through the
 * procedure linkage table, since the reader restores such frames from the call's target. Changes
 * nothing unless the record's return address follows a direct call.
 */
gboolean link_register_skip(Catalog *catalog, const AddressSpace *space, const Cfi *leaf,
                            Machine *machine, const Location **caller);
