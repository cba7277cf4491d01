/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#include "libcvmarkers/lttng/registry.h"

/* This process writes to its parent's buffers, and the daemon does not know of it. */
extern __attribute__((visibility("hidden"))) bool cv_fork_has_inherited;

/*
 * The daemon does not know of such a process, and so cannot tell it that the session has stopped.
 */
static inline bool cv_fork_has_outlived_session(void)
{
    return __builtin_expect(cv_fork_has_inherited, 0) && !cv_registry_is_taken();
}
