/*
 * Turns the global ids in tracepoint fields into those of our PID namespace, which markers, /proc
 * and the headers of perf records use. In the initial namespace the two are the same.
 */
#pragma once

#include <glib.h>

typedef struct TaskIds TaskIds;

TaskIds *task_ids_new(void);
void task_ids_free(TaskIds *ids);

/* A task that is outside the namespace, or not paired yet, gets FOREIGN_ID_BASE added. */
gint32 task_ids_local(const TaskIds *ids, gint64 global);

/* A record that the running task caused has both of its ids. */
void task_ids_pair(TaskIds *ids, gint64 global, gint32 local);
void task_ids_forget(TaskIds *ids, gint64 global);

/* A fork record has the child's local id, and the parent's next sched_wakeup_new its global one. */
void task_ids_expect_child(TaskIds *ids, gint32 parent, gint32 child);
void task_ids_pair_child(TaskIds *ids, gint32 parent, gint64 global);
