#include "tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOUNT_POINT "/sys/kernel/tracing"

int tracefs_open(bool is_for_writing)
{
    if (faccessat(AT_FDCWD, MOUNT_POINT "/events", is_for_writing ? W_OK : R_OK, AT_EACCESS) == 0)
        return open(MOUNT_POINT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (errno != ENOENT && errno != EROFS)
        return -1;

    /* A mount that is attached nowhere leaves the system as it is. */
    long context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC,
                        is_for_writing ? 0 : MOUNT_ATTR_RDONLY);
}

uint64_t tracefs_read_format(int root, const char *tracepoint, char *text, size_t size)
{
    char path[128];
    snprintf(path, sizeof path, "events/%s/format", tracepoint);
    int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    size_t length = 0;
    for (ssize_t count; (count = read(fd, text + length, size - 1 - length)) > 0;)
        length += count;
    text[length] = '\0';
    close(fd);
    const char *number = strstr(text, "\nID: ");
    return number ? strtoull(number + strlen("\nID: "), NULL, 10) : 0;
}
