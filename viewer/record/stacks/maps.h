/* The code of a process that is already running. */
#pragma once

#include "spaces.h"
#include "viewer/record/helper.h"

/* An array of Mapping, empty if it may not be seen. `tid` is any living thread of the process. */
GArray *maps_read(Catalog *catalog, Helper *helper, gint32 pid, gint32 tid);
