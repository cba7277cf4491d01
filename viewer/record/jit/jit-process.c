#include "jit-process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/record/clock.h"

/* Some file systems round a file's time down to the second. */
#define FILE_TIME_LAG SECOND

JitProcess *jit_process_new(gint32 pid, gint64 since)
{
    JitProcess *process = g_rc_box_new(JitProcess);
    *process = (JitProcess){.pid = pid,
                            .since = since,
                            .identity = {geteuid(), pid},
                            .directory = -1,
                            .map.fd = -1,
                            .dump.fd = -1};
    return process;
}

JitProcess *jit_process_ref(JitProcess *process)
{
    return g_rc_box_acquire(process);
}

static void jit_process_clear(void *data)
{
    JitProcess *process = data;
    jit_process_close(process);
    code_table_free(process->code);
    g_clear_pointer(&process->parent, jit_process_unref);
}

void jit_process_unref(JitProcess *process)
{
    g_rc_box_release_full(process, jit_process_clear);
}

static gboolean is_our_tmp(int directory)
{
    struct stat its, ours;
    return fstat(directory, &its) == 0 && stat("/tmp", &ours) == 0 && its.st_dev == ours.st_dev &&
           its.st_ino == ours.st_ino;
}

void jit_process_identify(JitProcess *process)
{
    if (process->is_identified)
        return;
    process->is_identified = TRUE;
    process->code = code_table_new();
    int task = task_open(process->pid);
    if (task < 0)
        return;
    task_identify(task, &process->identity);
    process->directory = task_find_in_root(task, "/tmp", O_DIRECTORY);
    if (process->directory >= 0 && is_our_tmp(process->directory)) {
        close(process->directory);
        process->directory = -1;
    }
    close(task);
}

void jit_process_open_dump(JitProcess *process, Helper *helper, const char *path, guint64 from,
                           guint64 to)
{
    if (process->dump.fd >= 0)
        return;
    jit_process_identify(process);
    int task = task_open(process->pid), handle = task < 0 ? -1 : task_find_in_root(task, path, 0);
    if (handle < 0 && process->directory < 0)
        handle = open(path, O_PATH | O_CLOEXEC);
    process->dump.fd = task_open_owned(handle, process->identity.user);
    if (process->dump.fd < 0)
        process->dump.fd =
            helper_open(helper, (TaskQuery){TASK_JITDUMP, process->pid, .from = from, .to = to});
    if (task >= 0)
        close(task);
}

/* For the calls that end in "at", with `directory`. */
static char *name_map(const JitProcess *process)
{
    return g_strdup_printf("%sperf-%d.map", process->directory < 0 ? "/tmp/" : "",
                           process->identity.inner_pid);
}

/* A map outlives its process, and the next one with that pid may write none. */
static int open_map(const JitProcess *process, Helper *helper)
{
    g_autofree char *name = name_map(process);
    int fd = helper ? helper_open(helper, (TaskQuery){TASK_PERF_MAP, .tid = process->pid}) : -1;
    if (fd < 0)
        fd = task_open_owned(openat(process->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
                             process->identity.user);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 &&
                   clock_from_file_time(status.st_mtim) +
                           (status.st_mtim.tv_nsec ? 20 * MILLISECOND : FILE_TIME_LAG) >=
                       process->since))
        return fd;
    close(fd);
    return -1;
}

void jit_process_read(JitProcess *process, Helper *helper)
{
    jit_process_identify(process);
    process->read_at = clock_now();
    if (process->map.fd < 0)
        process->map.fd = open_map(process, helper);
    perf_map_read(&process->map, process->code);
    jitdump_read(&process->dump, process->code);
}

void jit_process_close(JitProcess *process)
{
    if (process->owes_map && process->map.fd < 0)
        process->map.fd = open_map(process, NULL);
    g_autofree char *name = process->owes_map && process->map.fd >= 0 ? name_map(process) : NULL;
    if (name)
        unlinkat(process->directory, name, 0);
    process->owes_map = FALSE;
    map_file_close(&process->map);
    map_file_close(&process->dump);
    if (process->directory >= 0)
        close(process->directory);
    process->directory = -1;
}
