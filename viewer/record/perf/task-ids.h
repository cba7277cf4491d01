/*
 * Turns the global ids in tracepoint fields into those of our PID namespace, which markers, /proc
 * and the headers of perf records use. In the initial namespace the two are the same.
 */
#pragma once

#include <glib.h>

typedef struct TaskIds TaskIds;

TaskIds *task_ids_new(void);
void task_ids_free(TaskIds *ids);

gboolean pid_namespace_is_nested(void);

/* A task that is outside the namespace, or not paired yet, gets FOREIGN_ID_BASE added. */
gint32 task_ids_local(const TaskIds *ids, gint64 global);

/* A record that the running task caused has both of its ids. */
void task_ids_pair(TaskIds *ids, gint64 global, gint32 local);

/*
 * Stacks are read after the states, when a task that they name may have ended. task_ids_local_at()
 * still knows it, until the stacks have caught up and task_ids_forget_ended() is called.
 */
void task_ids_end(TaskIds *ids, gint64 global, gint64 time);
gint32 task_ids_local_at(const TaskIds *ids, gint64 global, gint64 time);
void task_ids_forget_ended(TaskIds *ids);

/* A fork record has the child's local id, and the parent's next sched_wakeup_new its global one. */
void task_ids_expect_child(TaskIds *ids, gint32 parent, gint32 child);
void task_ids_pair_child(TaskIds *ids, gint32 parent, gint64 global);
