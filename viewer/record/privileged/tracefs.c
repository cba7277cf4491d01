#include "tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DIRECTORY = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

int tracefs_open_events(void)
{
    int events = open("/sys/kernel/tracing/events", DIRECTORY);
    if (events >= 0 || errno != ENOENT)
        return events;

    /* It is not mounted. A mount that is attached nowhere leaves the system as it is. */
    long context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    return root < 0 ? -1 : openat(root, "events", DIRECTORY);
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
