/* The merge's table of threads, their processes and their roles. */
#pragma once

#include "id-map.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/timeline/model.h"

typedef struct Task Task;
typedef struct InnerIds InnerIds;

/* One life of a process id. */
typedef struct Process {
    guint32 number; /* from 1, and unique in the recording */
    gint32 pid;
    guint32 pid_ns; /* of its markers, if they have this pid; or 0 */
    Role role;
    char name[COMM_SIZE];
    gboolean was_forked; /* in the recording */
    gboolean has_no_sockets;
    gint32 parent_pid;
    Text command, short_command;
    char command_holder[COMM_SIZE]; /* if those are its parent's: the name that they go with */
    int living_threads;
    gint64 end; /* when the last of them ended */
    const Task *leader, *newest_thread;
    struct Process *newest_child, *older_sibling; /* of the forks that were seen */
    struct Process *earlier;                      /* the last that had its pid */
} Process;

/* One life of a thread id. */
struct Task {
    guint32 number; /* its place in Tasks.threads, once it has started */
    gint32 tid;
    Process *process; /* NULL if not known */
    guint32 parent;   /* the thread that created it, as a reference */
    char name[COMM_SIZE];
    gboolean has_started, has_ended, is_scheduled, has_markers;
    gboolean is_exiting; /* a leader between its exit and its last switch */
    gint64 start, end;   /* until it has ended, `end` is when it was last seen */

    gint64 since; /* the segment in progress */
    Segment segment;
    gboolean is_unproved; /* it was only seen runnable, so its end will say which state it is */
    int last_core;

    guint32 next_site; /* of the wait that is about to begin */
    struct {
        Cause cause;
        guint32 waker, stack, stack_of;
    } wake; /* the wake-up that is on its way */
    guint32 last_stack;
    Text start_function;
    Text given_name; /* through NVTX; it goes before the kernel's */
    gint64 system_ns, blocks;
    Task *earlier;             /* the last that had its id */
    const Task *older_sibling; /* in its process */
};

typedef struct {
    GPtrArray *threads; /* those that have started, in that order */
    GPtrArray *owned;
    IdMap by_tid;
    GHashTable *by_pid;
    guint32 process_count;
    InnerIds *inner_ids;
    guint32 own_pid_ns;  /* the recorder's PID namespace; 0 in another tool's trace */
    gint32 awaited_root; /* the launched program, until its fork */
    gboolean has_target;
    gboolean is_whole_machine; /* every process is a target, even one that ended before the list */
} Tasks;

void tasks_init(Tasks *tasks);
void tasks_clear(Tasks *tasks);

/* A new thread, which takes the id from any that had it. */
Task *tasks_begin_life(Tasks *tasks, gint32 tid);

/* The living thread with this id, made if there is none. */
static inline Task *tasks_get(Tasks *tasks, gint32 tid)
{
    Task *task = id_map_get(&tasks->by_tid, tid);
    return task && !task->has_ended ? task : tasks_begin_life(tasks, tid);
}

/* The same, or NULL if none has started. */
static inline Task *tasks_find(const Tasks *tasks, gint32 tid)
{
    Task *task = id_map_get(&tasks->by_tid, tid);
    return task && task->has_started && !task->has_ended ? task : NULL;
}

/* Whether the last thread with this id has ended. /proc shows one a little longer. */
gboolean tasks_has_ended(const Tasks *tasks, gint32 tid);

/* The thread that had this id at `time`, or else the nearest that did; or NULL. */
Task *tasks_find_life(const Tasks *tasks, gint32 tid, gint64 time);

/* The one that lived then, made if there is none. NULL if it is another process's. */
Task *tasks_get_life(Tasks *tasks, gint32 pid, gint32 tid, gint64 time);

/* The process that had this pid at `time`, or NULL. */
Process *tasks_find_process(const Tasks *tasks, gint32 pid, gint64 time);

/* The number of the process that has this pid now, or 0. */
guint32 tasks_process_number(const Tasks *tasks, gint32 pid);

/*
 * For ids of another PID namespace. These displace no thread or process with the same id, and
 * lookups by id do not find them.
 */
Process *tasks_new_unlisted_process(Tasks *tasks, gint32 pid);
Task *tasks_new_unlisted(Tasks *tasks, Process *process, gint32 tid);

void tasks_start(Tasks *tasks, Task *task, gint64 time);
void task_end(Task *task, gint64 time);
void task_rename(Task *task, const char *name);

/* For an exec in a thread that does not lead its process. */
void tasks_change_tid(Tasks *tasks, Task *task, gint32 tid);

void tasks_fork(Tasks *tasks, const ForkEvent *fork);
void tasks_describe(Tasks *tasks, const TaskEvent *event);
void tasks_add_member(Tasks *tasks, const TaskEvent *event);
void tasks_set_command(Tasks *tasks, gint32 pid, gint32 parent_pid, Text command,
                       Text short_command);
void tasks_note_sockets(Tasks *tasks, const EndpointEvent *event);
void tasks_add_usage(Tasks *tasks, const UsageEvent *event);
void tasks_note_process(Tasks *tasks, gint32 tid, gint32 pid);
void tasks_set_role(Tasks *tasks, gint32 pid, Role role);

/* In a trace that names no target, every thread is a target. */
Role tasks_role(const Tasks *tasks, const Task *task);

/* As the timeline's records refer to a thread: its number plus one, and 0 for NULL. */
static inline guint32 task_reference(const Task *task)
{
    return task ? task->number + 1 : 0;
}

/* A child has its parent's command, unless its name shows an exec that was not recorded. */
static inline gboolean process_knows_command(const Process *process)
{
    return process &&
           (!process->command_holder[0] || g_str_equal(process->command_holder, process->name));
}

static inline gboolean task_leads_process(const Task *task)
{
    return task->process && task->process->pid == task->tid;
}
