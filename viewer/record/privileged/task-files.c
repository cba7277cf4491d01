#include "task-files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 80 };

/* A device can be mapped too, and opening one could have effects. */
static int open_mapped_file(const TaskQuery *query)
{
    char path[PATH_SIZE];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, query->tid, query->from,
             query->to);
    errno = EINVAL;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

int task_file_open(const TaskQuery *query)
{
    static const char *const names[TASK_FILES] = {[TASK_SYSTEM_CALL] = "syscall",
                                                  [TASK_WAIT_CHANNEL] = "wchan",
                                                  [TASK_KERNEL_STACK] = "stack",
                                                  [TASK_MAPS] = "maps",
                                                  [TASK_MEMORY] = "mem"};
    if (query->file == TASK_MAPPED_FILE)
        return open_mapped_file(query);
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
