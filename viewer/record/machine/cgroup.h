/* The CPU limits of a process's control group and of the groups above it. */
#pragma once

#include <glib.h>

typedef struct Cgroup Cgroup;

/* The arguments are the texts of /proc/PID/cgroup and /proc/self/mountinfo. */
Cgroup *cgroup_new(const char *membership, const char *mounts);
void cgroup_free(Cgroup *cgroup);

/* The tightest limit, in cores; 0 for none. */
double cgroup_quota(const Cgroup *cgroup);

/* Whether the freezer of cgroup v1 holds it, which stops a sleeping thread without an event. */
gboolean cgroup_is_frozen_in_place(const Cgroup *cgroup);

/* How long any limit has held runnable threads back since the last call, summed over CPUs. */
gint64 cgroup_take_throttled_ns(Cgroup *cgroup);
