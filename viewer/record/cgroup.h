/* The CPU limit of our control group, which a launched program inherits. */
#pragma once

#include <glib.h>

/*
 * The tightest quota of the group and its ancestors, in cores, or 0 for none. The arguments are
 * the texts of /proc/self/cgroup and /proc/self/mountinfo.
 */
double cgroup_cpu_quota(const char *membership, const char *mounts);
