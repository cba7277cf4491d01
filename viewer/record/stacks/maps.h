/* The code of a process, from /proc or from a perf record. */
#pragma once

#include "address-space.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/perf/perf-buffer.h"

/* An array of Mapping, empty if it may not be seen. `tid` is any living thread of the process. */
GArray *maps_read(Catalog *catalog, Helper *helper, gint32 pid, gint32 tid);

/* The same without their binaries, or NULL. */
Mappings *maps_read_ranges(Helper *helper, gint32 pid);

/* `record` is a PERF_RECORD_MMAP2. */
Mapping maps_decode(Catalog *catalog, const Record *record);
