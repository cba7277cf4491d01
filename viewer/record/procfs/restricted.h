/*
 * The program's restricted processes. At an exec that changes credentials, or of a file that the
 * user may not read, the kernel removes the process's own perf events, so its children inherit none
 * either. It also closes most of /proc/PID to all but root.
 */
#pragma once

#include "thread-table.h"
#include "viewer/record/perf/perf-buffer.h"

typedef struct Restricted Restricted;

Restricted *restricted_new(void);
void restricted_free(Restricted *restricted);

/* Takes each record of the state rings, at level "full" or "process". */
void restricted_observe(Restricted *restricted, const Record *record);

/* Below "full", it comes after each round. The records up to the last round have been observed. */
void restricted_survey(Restricted *restricted, const ThreadTable *thread_table);

/* Says that all samples up to `time` have been taken. */
void restricted_advance(Restricted *restricted, gint64 time);

/* Whether this is one, and no perf event of its own follows it. */
gboolean restricted_is_unfollowed(const Restricted *restricted, gint32 pid);

gboolean restricted_has_found_any(const Restricted *restricted);

/* Adds one that names them, if there were any. `is_full` tells the capture level. */
void restricted_add_warning(const Restricted *restricted, gboolean is_full, GPtrArray *warnings);
