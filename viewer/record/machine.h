/* The cores, and what takes them from every thread. */
#pragma once

#include "cgroup.h"
#include "ctf-writer.h"
#include "viewer/format/manifest.h"

/* Fills in the cores, and the affinity and CPU limit that a launched program inherits. */
CpuLimit machine_describe(Manifest *manifest);

/* Writes the running totals of interrupt, stolen and throttled time. */
void machine_write_counters(const CpuLimit *limit, CtfStream *stream, gint64 time);
