/*
 * /proc gives a blocked thread's stack pointer and no frame pointer, which code that is built with
 * frame pointers needs to be unwound. The function's prologue says how far apart the two are.
 */
#pragma once

#include "viewer/record/stacks/address-space.h"

/* Sets the frame pointer of the function at `location`, if it is unknown and can be proved. */
gboolean frame_pointer_recover(const AddressSpace *space, const Location *location,
                               Machine *machine);
