/*
 * /proc does not give a blocked thread's link register, where on aarch64 a function that calls no
 * other has its return address. Its caller's frame record tops the stack, and leads on from there.
 */
#pragma once

#include "viewer/record/stacks/address-space.h"

/*
 * Steps from such a function, whose rules are `leaf`, to its caller's caller. `*caller` is the
 * start of the function between them, or NULL if that was called through the procedure linkage
 * table: names are put back from such calls anyway. Changes nothing unless the record follows a
 * direct call.
 */
gboolean link_register_skip(Catalog *catalog, const AddressSpace *space, const Cfi *leaf,
                            Machine *machine, const Location **caller);
