#include "task-files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATH_SIZE = 80 };

static const char *const names[TASK_FILES] = {[TASK_SYSTEM_CALL] = "syscall",
                                              [TASK_WAIT_CHANNEL] = "wchan",
                                              [TASK_KERNEL_STACK] = "stack",
                                              [TASK_MAPS] = "maps",
                                              [TASK_MEMORY] = "mem"};

int task_open(pid_t tid)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d", tid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool task_read(int task, const char *name, char *text, size_t size)
{
    int fd = openat(task, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    int reason = errno;
    close(fd);
    errno = reason;
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

static bool begins_with(int fd, const char magic[4])
{
    char start[4];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, magic, sizeof start) == 0;
}

/*
 * Takes `handle`, an O_PATH descriptor or -1, and opens its file if that is regular, has the
 * `owner`
 * (-1 for any) and begins with `magic` (NULL for anything). Opening a device could have effects.
 */
static int open_checked(int handle, uid_t owner, const char *magic)
{
    if (handle < 0)
        return -1;
    char path[PATH_SIZE];
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    int fd = fstat(handle, &status) == 0 && S_ISREG(status.st_mode) &&
                     (owner == (uid_t)-1 || status.st_uid == owner)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    close(handle);
    if (fd >= 0 && (!magic || begins_with(fd, magic)))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = EPERM;
    return -1;
}

static int find_mapped_file(int task, const TaskQuery *query)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, query->from, query->to);
    return openat(task, path, O_PATH | O_CLOEXEC);
}

int task_find_in_root(int task, const char *path, int flags)
{
    int root = openat(task, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return -1;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    close(root);
    return handle;
}

bool task_identify(int task, TaskIdentity *identity)
{
    char text[4096], *end;
    const char *user = task_read(task, "status", text, sizeof text) ? strstr(text, "\nUid:") : NULL;
    const char *ids = user ? strstr(text, "\nNStgid:") : NULL;
    if (!ids)
        return false;
    /* The first user is the real one, and the second owns the files that the process makes. */
    strtoul(user + strlen("\nUid:"), &end, 10);
    identity->user = (uid_t)strtoul(end, NULL, 10);
    for (ids += strlen("\nNStgid:"); *ids == '\t'; ids = end)
        identity->inner_pid = (pid_t)strtol(ids, &end, 10);
    return true;
}

int task_open_owned(int handle, uid_t user)
{
    return open_checked(handle, user, NULL);
}

static int open_jit_file(int task, const TaskQuery *query)
{
    TaskIdentity identity = {0};
    if (!task_identify(task, &identity))
        return -1;
    if (query->file == TASK_JITDUMP)
        return open_checked(find_mapped_file(task, query), identity.user, JITDUMP_MAGIC);
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", identity.inner_pid);
    return task_open_owned(task_find_in_root(task, path, O_NOFOLLOW), identity.user);
}

static int open_debug_file(int task, const TaskQuery *query)
{
    const char *id = query->build_id;
    size_t length = strnlen(id, sizeof query->build_id);
    errno = EINVAL;
    if (length <= 2 || length == sizeof query->build_id || strspn(id, "0123456789abcdef") != length)
        return -1;
    char path[PATH_SIZE + sizeof query->build_id];
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%.45s.debug", id, id + 2);
    return open_checked(task_find_in_root(task, path, 0), -1, ELFMAG);
}

/* Mapped data is not handed over. */
int task_file_open(int task, const TaskQuery *query)
{
    switch (query->file) {
    case TASK_MAPS:
    case TASK_MEMORY:
        return openat(task, names[query->file], O_RDONLY | O_CLOEXEC);
    case TASK_MAPPED_FILE:
        return open_checked(find_mapped_file(task, query), -1, ELFMAG);
    case TASK_PERF_MAP:
    case TASK_JITDUMP:
        return open_jit_file(task, query);
    case TASK_DEBUG_FILE:
        return open_debug_file(task, query);
    default:
        errno = EINVAL;
        return -1;
    }
}

bool task_file_read(int task, const TaskQuery *query, char *text, size_t size)
{
    errno = EINVAL;
    if (query->file != TASK_DESCRIPTOR)
        return task_file_is_text(query->file) && task_read(task, names[query->file], text, size);
    char link[PATH_SIZE];
    snprintf(link, sizeof link, "fd/%d", query->descriptor);
    ssize_t length = readlinkat(task, link, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}
