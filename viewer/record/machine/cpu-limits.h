/*
 * The cores that the program may use: its affinity and its control group's quota. It inherits ours,
 * but taskset, systemd-run or the program itself can change both.
 */
#pragma once

#include "viewer/format/manifest.h"
#include "viewer/record/program/program.h"

typedef struct Allowance Allowance;

/* Ours, until the program has been looked at. */
Allowance *allowance_new(void);
void allowance_free(Allowance *allowance);

/* A CPU counts once any thread of the program was allowed it. */
void allowance_follow(Allowance *allowance, const Program *program);

/* As cgroup_is_frozen_in_place(), for the group of the program's first process. */
gboolean allowance_is_frozen(const Allowance *allowance);

void allowance_describe(const Allowance *allowance, Manifest *manifest);

/* A running total, over all groups that the program was in. */
gint64 allowance_throttled_ns(Allowance *allowance);
