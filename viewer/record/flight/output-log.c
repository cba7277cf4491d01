#include "output-log.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "viewer/format/error.h"

typedef struct {
    const char *path;
    char *older;
    guint64 limit, size;
    int fd;
} Log;

static int open_log(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static void rotate(Log *log)
{
    close(log->fd);
    rename(log->path, log->older);
    log->fd = open_log(log->path);
    log->size = 0;
}

/* A file ends with a whole line, unless one line is longer than a file. */
static void append(Log *log, const char *text, gsize size)
{
    while (size > 0) {
        gsize part = MIN(size, log->limit - log->size);
        gboolean is_full = part < size;
        const char *newline = is_full ? memrchr(text, '\n', part) : NULL;
        if (newline)
            part = newline + 1 - text;
        else if (is_full && log->size > 0)
            part = 0;
        G_GNUC_UNUSED ssize_t ignored = write(log->fd, text, part);
        log->size += part;
        text += part;
        size -= part;
        if (is_full)
            rotate(log);
    }
}

static G_NORETURN void copy_to_log(int input, Log log)
{
    prctl(PR_SET_NAME, "cvviz-log");
    /* When a service manager ends everything at once, the program's last words are kept too. */
    signal(SIGTERM, SIG_IGN);
    dup2(input, STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    log.fd = open_log(log.path);
    log.older = g_strconcat(log.path, ".1", NULL);
    char text[64 << 10];
    for (ssize_t size; (size = read(STDIN_FILENO, text, sizeof text)) > 0;)
        append(&log, text, size);
    _exit(0);
}

int output_log_start(const char *path, guint64 limit, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        fail_errno(error, "cannot make a pipe for %s", path);
        return -1;
    }
    /* A burst of output then does not make the program wait for us. */
    fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);
    pid_t child = fork();
    if (child == 0)
        copy_to_log(ends[0], (Log){.path = path, .limit = limit});
    if (child < 0) {
        fail_errno(error, "cannot start the process that writes %s", path);
        close(ends[1]);
    }
    close(ends[0]);
    return child < 0 ? -1 : ends[1];
}
