#pragma once

#include "viewer/record/stacks/address-space.h"

/* The stack of a sample. One that cannot be followed to its end has FRAME_CUT outermost. */
/* A `note` that is not NULL becomes the innermost frame, and must outlive the catalog. */
guint32 unwind(Catalog *catalog, const AddressSpace *space, Machine machine, const char *note);
