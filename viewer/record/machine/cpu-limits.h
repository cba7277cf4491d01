/*
 * The cores that the program may use: its affinity and its control group's quota. It inherits ours,
 * but taskset, systemd-run or the program itself can change both.
 */
#pragma once

#include "viewer/format/manifest.h"
#include "viewer/record/program/program.h"

typedef struct CpuLimits CpuLimits;

/* Ours, until the program has been looked at. */
CpuLimits *cpu_limits_new(void);
void cpu_limits_free(CpuLimits *limits);

/* A CPU counts once any thread of the program was allowed it. */
void cpu_limits_follow(CpuLimits *limits, const Program *program);

/* As cgroup_is_frozen_in_place(), for the group of the program's first process. */
gboolean cpu_limits_is_frozen(const CpuLimits *limits);

void cpu_limits_describe(const CpuLimits *limits, Manifest *manifest);

/* A running total, over all groups that the program was in. */
gint64 cpu_limits_throttled_ns(CpuLimits *limits);
