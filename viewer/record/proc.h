/* What /proc says of tasks. */
#pragma once

#include "viewer/format/kernel-trace.h"

typedef struct {
    char name[COMM_SIZE];
    gint32 parent;
    gboolean is_kernel_thread;
} ProcStat;

/* The text of /proc/PID/NAME, or NULL. */
char *proc_read_file(gint32 pid, const char *name);

/* Their gint32 ids. */
GArray *proc_list_threads(gint32 pid);

gboolean proc_read_stat(gint32 pid, ProcStat *stat);

/* The process of a thread, or 0 if it has gone. */
gint32 proc_read_pid(gint32 tid);

/* The gint32 ids of the processes below `root`, less the keys of `except` and those below them. */
GArray *proc_find_descendants(gint32 root, GHashTable *except);
