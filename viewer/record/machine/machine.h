/* The cores, and what takes them from every thread. */
#pragma once

#include "cpu-limits.h"
#include "viewer/format/manifest.h"
#include "viewer/record/ctf/ctf-writer.h"

void machine_describe(Manifest *manifest, const CpuLimits *cpu_limits);

/* Writes the running totals of interrupt, stolen, throttled and busy time. */
void machine_write_counters(CpuLimits *cpu_limits, CtfStream *stream, gint64 time);
