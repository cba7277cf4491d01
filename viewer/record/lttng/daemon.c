#include "daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"
#include "viewer/record/clock.h"

enum { CALL_MS = 10000, STALLED_CALL_MS = 200, START_SECONDS = 20, EXIT_SECONDS = 2 };

/* The daemon leads a process group that has its consumer and its workers too. */
static GPid daemon_pid;
static char *log_path;
static volatile sig_atomic_t call_socket, deadline_passed;
static gboolean has_stalled;

static void end_call(G_GNUC_UNUSED int number)
{
    int saved_errno = errno;
    deadline_passed = 1;
    shutdown(call_socket, SHUT_RDWR);
    errno = saved_errno;
}

void lttng_daemon_prepare(void)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_call}, NULL);
}

/*
 * When the last writer of a pipe goes, the kernel signals the owner of its other end. That makes
 * the whole group die with us, however we die. The daemon's children inherit the end.
 */
static void set_up_child(void *lifeline)
{
    int fd = *(int *)lifeline;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(fd, F_SETOWN, -getpid());
    fcntl(fd, F_SETSIG, SIGKILL);
    fcntl(fd, F_SETFL, O_ASYNC);
    fcntl(fd, F_SETFD, 0);
}

static gboolean spawn(const char *directory, const char *scratch, GError **error)
{
    /* Without --load it would start the sessions that the user has saved for their own daemon. */
    const char *argv[] = {"lttng-sessiond", "--no-kernel", "--sig-parent", "--load", scratch, NULL};
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    int log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    g_autoptr(GError) failure = NULL;
    gboolean ok = g_spawn_async_with_fds(
        directory, (char **)argv, NULL,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
        set_up_child, lifeline, &daemon_pid, -1, log, log, &failure);
    close(log);
    close(lifeline[0]);
    if (!ok && !g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return fail(error, "cannot run lttng-sessiond: %s", failure->message);
    return ok || fail(error, "cannot run lttng-sessiond. Install it (Debian: lttng-tools), or add "
                             "its directory to PATH.");
}

gboolean lttng_daemon_fail(GError **error, const char *what)
{
    g_autofree char *log = NULL;
    if (!log_path || !g_file_get_contents(log_path, &log, NULL, NULL) || !*g_strstrip(log))
        return fail(error, "%s", what);
    /* It writes "PERROR" or "Error", after any warnings. */
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    char **line = lines;
    while (line[1] && !strstr(*line, "ERROR") && !strstr(*line, "Error"))
        line++;
    g_autofree char *text = g_utf8_make_valid(*line, (gssize)strnlen(*line, 400));
    return fail(error, "%s: %s", what, text);
}

gboolean lttng_daemon_start(const char *directory, const char *scratch, GError **error)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    log_path = g_build_filename(scratch, "daemon.log", NULL);
    if (!spawn(directory, scratch, error))
        return FALSE;
    int number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = START_SECONDS});
    if (number == SIGUSR1)
        return TRUE;
    if (number < 0)
        return fail(error, "lttng-sessiond was not ready after %d s", START_SECONDS);
    return lttng_daemon_fail(error, "lttng-sessiond failed to start");
}

/* The alarm repeats, so that it also ends a wait that begins just after the first signal. */
static void set_alarm(int ms)
{
    struct timeval time = {ms / 1000, ms % 1000 * 1000L};
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, time}, NULL);
}

void lttng_daemon_arm_deadline(void)
{
    /* Each call opens a socket of its own, which gets the lowest free number. */
    call_socket = dup(STDIN_FILENO);
    close(call_socket);
    deadline_passed = 0;
    set_alarm(has_stalled ? STALLED_CALL_MS : CALL_MS);
}

gboolean lttng_daemon_disarm_deadline(void)
{
    set_alarm(0);
    has_stalled |= deadline_passed;
    return !deadline_passed;
}

gboolean lttng_daemon_is_alive(void)
{
    lttng_daemon_arm_deadline();
    gboolean is_alive = lttng_session_daemon_alive() == 1;
    return !lttng_daemon_disarm_deadline() || is_alive;
}

gboolean lttng_daemon_is_ours(void)
{
    return daemon_pid > 0;
}

/* Says whether all of the group have gone. */
static gboolean reap(int options)
{
    pid_t reaped;
    while ((reaped = waitpid(-daemon_pid, NULL, options)) > 0)
        continue;
    return reaped < 0;
}

void lttng_daemon_stop(gboolean gracefully)
{
    if (!lttng_daemon_is_ours())
        return;
    gint64 deadline = gracefully && !has_stalled ? clock_now() + EXIT_SECONDS * SECOND : 0;
    if (deadline)
        kill(daemon_pid, SIGTERM);
    while (!reap(WNOHANG) && clock_now() < deadline)
        g_usleep(2000);
    if (!reap(WNOHANG) && kill(-daemon_pid, SIGKILL) == 0)
        reap(0);
    daemon_pid = 0;
}
