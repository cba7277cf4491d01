#include "task-files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/*
 * A device can be mapped too, and opening one could have effects. O_PATH opens nothing, and holds
 * the file that is checked, whatever the process maps there next. Mapped data is not handed over.
 */
static int open_mapped_file(int task, const TaskQuery *query)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, query->from, query->to);
    int handle = openat(task, path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -1;
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    int fd = fstat(handle, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    close(handle);
    if (fd >= 0 && is_elf(fd))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = EPERM;
    return -1;
}

int task_file_open(int task, const TaskQuery *query)
{
    if (query->file == TASK_MAPPED_FILE)
        return open_mapped_file(task, query);
    errno = EINVAL;
    return query->file == TASK_MAPS || query->file == TASK_MEMORY
               ? openat(task, names[query->file], O_RDONLY | O_CLOEXEC)
               : -1;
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
