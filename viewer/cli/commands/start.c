/*
 * The recorder runs in a child. It stays on the terminal while sudo may ask for a password, and
 * leaves once it has its directory. Until the recording has begun it sends its remarks to the
 * parent, which then exits.
 */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/flight/output-log.h"
#include "viewer/record/privileged/message.h"

/* A message's first byte. Its text follows. */
enum { MESSAGE_REMARK = 'r', MESSAGE_BEGUN = 'b' };

enum { LEAST_LOG_SIZE = 64 << 10 };

/* Only the child uses these. */
static int parent = -1;
static GArray *inherited_pipes;
static guint64 ring_size;

static gboolean tell_parent(char kind, const char *text)
{
    g_autofree char *message = g_strdup_printf("%c%s", kind, text);
    return message_send(parent, message, strlen(message), MESSAGE_NO_FD);
}

static void say(const char *text)
{
    if (parent < 0 || !tell_parent(MESSAGE_REMARK, text))
        console_say("%s", text);
}

/* Once the parent has exited, we write to no terminal. cvviz stop and reports show the warnings. */
static void warn(const char *text)
{
    if (parent < 0 && isatty(STDERR_FILENO))
        return;
    g_autofree char *warning = g_strconcat("warning: ", text, NULL);
    say(warning);
}

/* The pipes and sockets that we inherited. Their readers would wait for as long as we hold them. */
static GArray *find_pipes(void)
{
    GArray *pipes = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GPtrArray) entries = directory_list("/proc/self/fd");
    for (guint i = 0; i < entries->len; i++) {
        int fd = (int)strtol(path_last_part(entries->pdata[i]), NULL, 10);
        struct stat status;
        if (fd != STDIN_FILENO && fstat(fd, &status) == 0 &&
            (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
            g_array_append_val(pipes, fd);
    }
    return pipes;
}

static gboolean reopen(int fd, const char *path, int flags, GError **error)
{
    int opened = open(path, flags, 0600);
    gboolean ok =
        (opened >= 0 && dup2(opened, fd) >= 0) || fail_errno(error, "cannot open %s", path);
    if (opened >= 0 && opened != fd)
        close(opened);
    return ok;
}

static int open_log(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, RECORDING_LOG, NULL);
    if (ring_size)
        return output_log_start(path, MAX(ring_size / 16, LEAST_LOG_SIZE), error);
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        fail_errno(error, "cannot open %s", path);
    return log;
}

static gboolean detach(const char *directory, GError **error)
{
    setsid();
    int log = -1;
    for (guint i = 0; i < inherited_pipes->len; i++) {
        int fd = g_array_index(inherited_pipes, int, i);
        if (fd > STDERR_FILENO)
            close(fd);
        else if (log >= 0 || (log = open_log(directory, error)) >= 0)
            dup2(log, fd);
        else
            return FALSE;
    }
    if (log >= 0)
        close(log);
    return reopen(STDIN_FILENO, "/dev/null", O_RDONLY, error);
}

/* If Ctrl-C has ended the parent, nobody would know of the recording. */
static void announce(const char *directory)
{
    if (!tell_parent(MESSAGE_BEGUN, directory))
        kill(getpid(), SIGTERM);
    close(parent);
    parent = -1;
}

static int record_in_child(RecorderOptions options)
{
    ring_size = options.ring.size;
    options.warn = warn;
    options.say = say;
    options.detach = detach;
    options.announce = announce;
    g_autoptr(GError) error = NULL;
    RecorderResult result;
    gboolean ok = recorder_run(&options, &result, &error);
    if (!ok)
        say(error->message);
    g_free(result.directory);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int await_beginning(int channel, pid_t child)
{
    char message[2 * PATH_MAX];
    for (ssize_t size; (size = message_receive(channel, message, sizeof message, NULL)) > 0;) {
        message[MIN((gsize)size, sizeof message - 1)] = '\0';
        if (message[0] == MESSAGE_BEGUN) {
            puts(message + 1);
            return EXIT_SUCCESS;
        }
        console_say("%s", message + 1);
    }
    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        console_say("the recorder was ended by signal %d", WTERMSIG(status));
    return EXIT_FAILURE;
}

/* A descriptor of ours must not take the place of a standard stream that is closed. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            reopen(fd, "/dev/null", O_RDWR, NULL);
}

int command_start(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RecordRequest) request = record_request_parse(
        argc, argv,
        "Begins a recording in the background, and prints its directory. It goes on until\n"
        "cvviz stop, the end of --duration, or the program's end.\n\n"
        "Examples:\n"
        "  cvviz start --sudo -- ./server --threads 8\n"
        "  cvviz start --sudo --ring 64M --snapshot-on-alert -o flight -- ./server",
        (GOptionEntry[]){{0}}, &error);
    if (!request)
        return console_fail(error);
    fill_standard_streams();
    inherited_pipes = find_pipes();
    int channel;
    pid_t child = message_fork(&channel);
    if (child < 0) {
        fail_errno(&error, "cannot start the recorder");
        return console_fail(error);
    }
    if (child > 0)
        return await_beginning(channel, child);
    parent = channel;
    return record_in_child(*record_request_options(request));
}
