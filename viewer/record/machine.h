#pragma once

#include "viewer/format/manifest.h"

/* Fills in the cores, and the affinity and CPU quota that a launched program inherits. */
void machine_describe(Manifest *manifest);
