#pragma once

#include "spaces.h"

/* The stack of a sample. One that cannot be followed to its end has FRAME_CUT outermost. */
guint32 unwind(Catalog *catalog, const Space *space, Machine machine, gboolean is_in_kernel);
