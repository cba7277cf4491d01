#include "tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"

static int open_directory(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int tracefs_open_events(void)
{
    int events = open_directory(TRACEFS "/events");
    if (events >= 0 || errno != ENOENT)
        return events;

    /* It is not mounted. A mount namespace of our own leaves the system as it is. */
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("tracefs", TRACEFS, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return -1;
    return open_directory(TRACEFS "/events");
}

bool tracefs_read_format(int events, const char *tracepoint, char *text, size_t size)
{
    char path[128];
    snprintf(path, sizeof path, "%s/format", tracepoint);
    int fd = openat(events, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t length = 0;
    for (ssize_t count; (count = read(fd, text + length, size - 1 - length)) > 0;)
        length += count;
    text[length] = '\0';
    close(fd);
    return length > 0;
}
