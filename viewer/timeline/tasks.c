#include "tasks.h"

#include <string.h>

void tasks_init(Tasks *tasks)
{
    *tasks = (Tasks){
        .threads = g_ptr_array_new(),
        .owned = g_ptr_array_new_with_free_func(g_free),
        .by_pid = g_hash_table_new(NULL, NULL),
        .strangers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    id_map_init(&tasks->by_tid);
}

void tasks_clear(Tasks *tasks)
{
    g_ptr_array_unref(tasks->threads);
    g_ptr_array_unref(tasks->owned);
    id_map_clear(&tasks->by_tid);
    g_hash_table_unref(tasks->by_pid);
    g_hash_table_unref(tasks->strangers);
}

static Process *process_new(Tasks *tasks, gint32 pid)
{
    Process *process = g_new0(Process, 1);
    process->pid = pid;
    g_ptr_array_add(tasks->owned, process);
    g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static Process *get_process(Tasks *tasks, gint32 pid)
{
    Process *process = g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
    return process ? process : process_new(tasks, pid);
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
    id_map_set(&tasks->by_tid, tid, task);
    return task;
}

static void join(Task *task, Process *process)
{
    if (task->process)
        return;
    task->process = process;
    process->living_threads += !task->has_ended;
    if (task->name[0])
        task_rename(task, task->name);
}

gboolean tasks_has_ended(const Tasks *tasks, gint32 tid)
{
    const Task *task = id_map_get(&tasks->by_tid, tid);
    return task && task->has_ended;
}

static Task *get_stranger(Tasks *tasks, gint32 pid, gint32 tid)
{
    guint64 key = (guint64)(guint32)pid << 32 | (guint32)tid;
    Task *task = g_hash_table_lookup(tasks->strangers, &key);
    if (!task) {
        task = task_new(tasks, tid);
        task->process = g_new(Process, 1);
        *task->process = (Process){.pid = pid, .living_threads = 1};
        g_ptr_array_add(tasks->owned, task->process);
        g_hash_table_insert(tasks->strangers, g_memdup2(&key, sizeof key), task);
    }
    return task;
}

/* A late marker can be older than the thread that has its id now. */
static Task *find_life_at(const Tasks *tasks, Task *latest, gint64 time)
{
    for (guint i = latest->is_scheduled && time < latest->start ? latest->number : 0; i-- > 0;) {
        Task *task = tasks->threads->pdata[i];
        if (task->tid == latest->tid && task->start <= time)
            return time <= task->end ? task : latest;
    }
    return latest;
}

Task *tasks_settle_writer(Tasks *tasks, gint32 pid, gint32 tid, gint64 time)
{
    Task *task = id_map_get(&tasks->by_tid, tid);
    if (!task || (task->has_ended && time > task->end))
        task = tasks_begin_life(tasks, tid);
    task = find_life_at(tasks, task, time);
    if (!task->process)
        join(task, get_process(tasks, pid));
    else if (task->process->pid != pid || task->process->role == ROLE_SYSTEM)
        task = get_stranger(tasks, pid, tid);

    /* Only the program reaches our private daemon, so this holds even if its fork was lost. */
    task->process->role = ROLE_TARGET;
    task->has_markers = TRUE;
    tasks_start(tasks, task, time);
    if (!task->has_ended)
        task->end = MAX(task->end, time);
    return task;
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

void tasks_fork(Tasks *tasks, const ForkEvent *fork)
{
    Process *process = get_process(tasks, (gint32)fork->parent_pid);
    if (fork->child_pid != fork->parent_pid) {
        Role role = fork->child_pid == tasks->awaited_root ? ROLE_TARGET : process->role;
        if (fork->child_pid == tasks->awaited_root)
            tasks->awaited_root = 0;
        process = process_new(tasks, (gint32)fork->child_pid);
        process->role = role;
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
    join(task, get_process(tasks, (gint32)event->pid));
    task_rename(task, event->name);
    if (!task->process->name[0])
        g_strlcpy(task->process->name, event->process_name, sizeof task->process->name);
    if (event->is_kernel_thread)
        task->process->role = ROLE_SYSTEM;
}

void tasks_add_member(Tasks *tasks, const TaskEvent *event)
{
    if (tasks_has_ended(tasks, (gint32)event->tid))
        return;
    tasks_describe(tasks, event);
    get_process(tasks, (gint32)event->pid)->role = ROLE_TARGET;
}

void tasks_note_process(Tasks *tasks, gint32 tid, gint32 pid)
{
    join(tasks_get(tasks, tid), get_process(tasks, pid));
}

void tasks_set_role(Tasks *tasks, gint32 pid, Role role)
{
    get_process(tasks, pid)->role = role;
    if (role == ROLE_TARGET) {
        tasks->has_target = TRUE;
        tasks->awaited_root = pid;
    }
}

Role tasks_role(const Tasks *tasks, const Task *task)
{
    if (!tasks->has_target)
        return ROLE_TARGET;
    /* LTTng-UST names the threads that it starts in a program after it, with this ending. */
    if (!task_leads_process(task) && !task->has_markers && g_str_has_suffix(task->name, "-ust"))
        return ROLE_TRACER;
    return task->process ? task->process->role : ROLE_OTHER;
}
