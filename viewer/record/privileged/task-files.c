#include "task-files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { PATH_SIZE = 64 };

int task_file_open(const TaskQuery *query)
{
    static const char *const names[TASK_FILES] = {[TASK_SYSTEM_CALL] = "syscall",
                                                  [TASK_WAIT_CHANNEL] = "wchan",
                                                  [TASK_KERNEL_STACK] = "stack",
                                                  [TASK_MAPS] = "maps",
                                                  [TASK_MEMORY] = "mem"};
    if (query->file >= TASK_FILES || !names[query->file]) {
        errno = EINVAL;
        return -1;
    }
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", query->tid, names[query->file]);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static ssize_t read_whole(const TaskQuery *query, char *text, size_t size)
{
    int fd = task_file_open(query);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, text, size);
    int reason = errno;
    close(fd);
    errno = reason;
    return length;
}

bool task_file_read(const TaskQuery *query, char *text, size_t size)
{
    char link[PATH_SIZE];
    snprintf(link, sizeof link, "/proc/%d/fd/%d", query->tid, query->descriptor);
    ssize_t length = query->file == TASK_DESCRIPTOR ? readlink(link, text, size - 1)
                                                    : read_whole(query, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}
