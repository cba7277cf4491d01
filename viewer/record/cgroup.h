/* The CPU limit of a process's control group. */
#pragma once

#include <glib.h>

typedef struct {
    double quota;    /* the tightest of the group and its ancestors, in cores; 0 for none */
    char *directory; /* of the group that has it, or NULL; the caller frees it */
} CpuLimit;

/* The arguments are the texts of /proc/PID/cgroup and /proc/self/mountinfo. */
CpuLimit cgroup_find_limit(const char *membership, const char *mounts);

/* The time that the limit has held runnable threads back, summed over CPUs. */
gint64 cgroup_throttled_ns(const CpuLimit *limit);
