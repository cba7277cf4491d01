/*
 * record/machine: the cores that the program may use, and what takes them from all of its threads.
 *
 * cpu-limits.c follows the program's affinity, and through cgroup.c its quota, throttling and
 * freezer. machine.c puts those into the manifest, and writes the kernel's running totals as
 * counter events. cycle-rate.c measures the processor's counter for batched markers. All of it is
 * read from /proc and /sys, without privileges, and a value that cannot be read is left out.
 */
#pragma once

#include "cpu-limits.h"
#include "viewer/format/manifest.h"
#include "viewer/record/ctf/ctf-writer.h"

void machine_describe(Manifest *manifest, const CpuLimits *cpu_limits);

/* Writes the running totals of interrupt, stolen, throttled and busy time. */
void machine_write_counters(CpuLimits *cpu_limits, CtfStream *stream, gint64 time);
