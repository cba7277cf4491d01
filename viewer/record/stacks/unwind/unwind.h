/*
 * record/stacks/unwind: follows a copy of a thread's stack from its registers to its outermost
 * frame.
 *
 * Each step evaluates the call frame information (CFI) of an address, which cfi.c compiles once.
 * missing-registers.c recovers what /proc does not show of a blocked thread. It reads only the copy
 * and the binaries, and never the process. A stack that cannot be followed to its end is marked.
 */
#pragma once

#include "viewer/record/stacks/address-space.h"

/* The stack of a sample. One that cannot be followed to its end has FRAME_CUT outermost. */
/* A `note` that is not NULL becomes the innermost frame, and must outlive the catalog. */
guint32 unwind(Catalog *catalog, const AddressSpace *space, Machine machine, const char *note);
