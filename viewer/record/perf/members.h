/*
 * With eBPF, the kernel reports the mappings of every process. This tells the program's from the
 * others, by the same forks and execs by which the eBPF programs do.
 */
#pragma once

#include "perf-buffer.h"

typedef struct Members Members;

/* The children of `launcher` are members. It is 0 for an attach. */
Members *members_new(gint32 launcher);
void members_free(Members *members);

/* Returns FALSE if it was one already. */
gboolean members_add(Members *members, gint32 pid);

/* Takes each record that changes a task, in time order. Returns FALSE for one to pass over. */
gboolean members_observe(Members *members, const Record *record);
