#include "tasks.h"

#include <string.h>

#include "inner-ids.h"

void tasks_init(Tasks *tasks)
{
    *tasks = (Tasks){
        .threads = g_ptr_array_new(),
        .owned = g_ptr_array_new_with_free_func(g_free),
        .by_pid = g_hash_table_new(NULL, NULL),
        .inner_ids = inner_ids_new(tasks),
    };
    id_map_init(&tasks->by_tid);
}

void tasks_clear(Tasks *tasks)
{
    g_ptr_array_unref(tasks->threads);
    g_ptr_array_unref(tasks->owned);
    id_map_clear(&tasks->by_tid);
    g_hash_table_unref(tasks->by_pid);
    inner_ids_free(tasks->inner_ids);
}

static Process *process_new(Tasks *tasks, gint32 pid)
{
    Process *process = g_new(Process, 1);
    *process = (Process){.number = ++tasks->process_count, .pid = pid};
    g_ptr_array_add(tasks->owned, process);
    return process;
}

static Process *find_latest_process(const Tasks *tasks, gint32 pid)
{
    return g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
}

/* A new process, which takes the pid from any that had it. */
static Process *begin_process(Tasks *tasks, gint32 pid)
{
    Process *process = process_new(tasks, pid);
    process->earlier = find_latest_process(tasks, pid);
    g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static Process *get_process(Tasks *tasks, gint32 pid)
{
    Process *process = find_latest_process(tasks, pid);
    return process ? process : begin_process(tasks, pid);
}

/* A thread that only its markers show has no known end, so it does not count. */
static gboolean process_has_ended(const Process *process)
{
    if (!process->leader || !process->leader->has_ended)
        return FALSE;
    for (const Task *task = process->newest_thread; task; task = task->older_sibling)
        if (task->is_scheduled && !task->has_ended)
            return FALSE;
    return TRUE;
}

Process *tasks_find_process(const Tasks *tasks, gint32 pid, gint64 time)
{
    Process *process = pid ? find_latest_process(tasks, pid) : NULL;
    while (process && (process->was_forked || process->earlier) && process->leader &&
           process->leader->has_started && process->leader->start > time)
        process = process->earlier;
    return process;
}

guint32 tasks_process_number(const Tasks *tasks, gint32 pid)
{
    const Process *process = find_latest_process(tasks, pid);
    return process ? process->number : 0;
}

static Task *task_new(Tasks *tasks, gint32 tid)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.tid = tid, .segment = {.state = STATE_UNKNOWN, .core = -1}, .last_core = -1};
    g_ptr_array_add(tasks->owned, task);
    return task;
}

Task *tasks_begin_life(Tasks *tasks, gint32 tid)
{
    Task *task = task_new(tasks, tid);
    task->earlier = id_map_set(&tasks->by_tid, tid, task);
    return task;
}

static void join(Task *task, Process *process)
{
    task->process = process;
    task->older_sibling = process->newest_thread;
    process->newest_thread = task;
    process->living_threads += !task->has_ended;
    if (!process->leader && task_leads_process(task))
        process->leader = task;
    if (task->name[0])
        task_rename(task, task->name);
}

/*
 * A new leader for a process that has ended shows that the pid was reused, by a fork that is not in
 * the trace.
 */
static void join_by_pid(Tasks *tasks, Task *task, gint32 pid)
{
    if (task->process)
        return;
    Process *process = get_process(tasks, pid);
    join(task,
         task->tid == pid && process_has_ended(process) ? begin_process(tasks, pid) : process);
}

gboolean tasks_has_ended(const Tasks *tasks, gint32 tid)
{
    const Task *task = id_map_get(&tasks->by_tid, tid);
    return task && task->has_ended;
}

Process *tasks_new_unlisted_process(Tasks *tasks, gint32 pid)
{
    Process *process = process_new(tasks, pid);
    process->living_threads = 1;
    return process;
}

Task *tasks_new_unlisted(Tasks *tasks, Process *process, gint32 tid)
{
    Task *task = task_new(tasks, tid);
    task->process = process;
    return task;
}

/* A late marker can be older than the thread that has its id now. */
Task *tasks_find_life(const Tasks *tasks, gint32 tid, gint64 time)
{
    Task *latest = id_map_get(&tasks->by_tid, tid);
    if (!latest || (latest->has_started && (!latest->is_scheduled || time >= latest->start)))
        return latest;
    for (Task *task = latest->earlier; task; task = task->earlier)
        if (task->tid == tid && task->has_started && task->start <= time)
            return time <= task->end ? task : latest;
    return latest;
}

Task *tasks_get_life(Tasks *tasks, gint32 pid, gint32 tid, gint64 time)
{
    Task *task = tasks_find_life(tasks, tid, time);
    if (!task || (task->has_ended && time > task->end))
        task = tasks_begin_life(tasks, tid);
    join_by_pid(tasks, task, pid);
    return task->process->pid == pid ? task : NULL;
}

void tasks_start(Tasks *tasks, Task *task, gint64 time)
{
    if (task->has_started)
        return;
    task->has_started = TRUE;
    task->start = task->end = task->since = time;
    task->number = tasks->threads->len;
    g_ptr_array_add(tasks->threads, task);
}

void task_end(Task *task, gint64 time)
{
    task->has_ended = TRUE;
    task->end = time;
    if (task->process && --task->process->living_threads == 0)
        task->process->end = time;
}

void task_rename(Task *task, const char *name)
{
    if (!g_str_equal(name, task->name))
        g_strlcpy(task->name, name, sizeof task->name);
    if (task_leads_process(task))
        memcpy(task->process->name, task->name, sizeof task->name);
}

void tasks_change_tid(Tasks *tasks, Task *task, gint32 tid)
{
    id_map_remove(&tasks->by_tid, task->tid);
    id_map_set(&tasks->by_tid, tid, task);
    task->tid = tid;
}

/* A flight recording names the program again in each chunk, and an attach never sees its fork. */
static gboolean is_root(const Tasks *tasks, gint32 pid)
{
    const Process *known = find_latest_process(tasks, pid);
    return pid == tasks->awaited_root && known &&
           !(known->leader && (known->was_forked || known->leader->is_scheduled));
}

void tasks_fork(Tasks *tasks, const ForkEvent *fork)
{
    Process *process = get_process(tasks, (gint32)fork->parent_pid);
    if (fork->child_pid != fork->parent_pid) {
        Role role = is_root(tasks, (gint32)fork->child_pid) ? ROLE_TARGET : process->role;
        Process *forker = process;
        process = begin_process(tasks, (gint32)fork->child_pid);
        process->older_sibling = forker->newest_child;
        forker->newest_child = process;
        process->role = role;
        process->was_forked = TRUE;
        process->parent_pid = forker->pid;
        process->command = process_knows_command(forker) ? forker->command : 0;
        process->short_command = process_knows_command(forker) ? forker->short_command : 0;
        memcpy(process->command_holder, forker->name, sizeof forker->name);
    }
    Task *child = tasks_begin_life(tasks, (gint32)fork->child_tid);
    const Task *parent = tasks_find(tasks, (gint32)fork->parent_tid);
    child->parent = task_reference(parent);
    if (parent)
        task_rename(child, parent->name);
    join(child, process);
}

void tasks_describe(Tasks *tasks, const TaskEvent *event)
{
    Task *task = tasks_get(tasks, (gint32)event->tid);
    join_by_pid(tasks, task, (gint32)event->pid);
    task_rename(task, event->name);
    if (!task->process->name[0])
        g_strlcpy(task->process->name, event->process_name, sizeof task->process->name);
    if (event->is_kernel_thread)
        task->process->role = ROLE_SYSTEM;
}

/* The recorder takes a while to list a running program, which may fork meanwhile. */
static void make_family_target(Process *root)
{
    if (root->role == ROLE_TARGET)
        return;
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    g_ptr_array_add(family, root);
    for (guint i = 0; i < family->len; i++) {
        Process *process = family->pdata[i];
        process->role = ROLE_TARGET;
        for (Process *child = process->newest_child; child; child = child->older_sibling)
            if (child->role == ROLE_OTHER)
                g_ptr_array_add(family, child);
    }
}

void tasks_add_member(Tasks *tasks, const TaskEvent *event)
{
    if (tasks_has_ended(tasks, (gint32)event->tid))
        return;
    tasks_describe(tasks, event);
    make_family_target(get_process(tasks, (gint32)event->pid));
    /* Only a recording with --all lists pid 1 as a target without naming it as the program. */
    tasks->is_whole_machine |= event->pid == 1 && tasks->awaited_root == 0;
}

/* /proc shows who has adopted an orphan, so the fork counts for more. */
void tasks_set_command(Tasks *tasks, gint32 pid, gint32 parent_pid, Text command,
                       Text short_command)
{
    Process *process = get_process(tasks, pid);
    process->command = command;
    process->short_command = short_command;
    process->command_holder[0] = '\0';
    process->parent_pid = process->parent_pid ? process->parent_pid : parent_pid;
}

void tasks_note_sockets(Tasks *tasks, const EndpointEvent *event)
{
    get_process(tasks, (gint32)event->pid)->has_no_sockets = event->count == 0;
}

void tasks_add_usage(Tasks *tasks, const UsageEvent *event)
{
    Task *task = tasks_find(tasks, (gint32)event->tid);
    if (!task)
        return;
    task->system_ns += (guint32)event->system_ns;
    task->blocks += (guint32)event->blocks;
}

void tasks_note_process(Tasks *tasks, gint32 tid, gint32 pid)
{
    join_by_pid(tasks, tasks_get(tasks, tid), pid);
}

void tasks_set_role(Tasks *tasks, gint32 pid, Role role)
{
    /* A ring repeats the roles in each chunk, by when the pid may be another process's. */
    Process *process = get_process(tasks, pid);
    if (!process->earlier || !process->earlier->leader)
        process->role = role;
    if (role == ROLE_TARGET) {
        tasks->has_target = TRUE;
        tasks->awaited_root = pid;
    }
}

Role tasks_role(const Tasks *tasks, const Task *task)
{
    if (!tasks->has_target)
        return ROLE_TARGET;
    if (!task_leads_process(task) && !task->has_markers &&
        g_str_has_suffix(task->name, TRACER_THREAD_ENDING))
        return ROLE_TRACER;
    if (!task->process)
        return ROLE_OTHER;
    Role role = task->process->role;
    return role == ROLE_OTHER && tasks->is_whole_machine ? ROLE_TARGET : role;
}
