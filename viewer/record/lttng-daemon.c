#include "lttng-daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"

enum { CALL_SECONDS = 10, START_SECONDS = 20, EXIT_SECONDS = 2 };

/* The daemon leads a process group that has its consumer and its workers too. */
static volatile sig_atomic_t daemon_pid, deadline_passed;

static void kill_daemon(G_GNUC_UNUSED int number)
{
    deadline_passed = 1;
    if (daemon_pid > 0)
        kill(-daemon_pid, SIGKILL);
}

static void set_up_child(G_GNUC_UNUSED void *data)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static gboolean spawn(const char *log_path, GError **error)
{
    const char *argv[] = {"lttng-sessiond", "--no-kernel", "--sig-parent", NULL};
    int log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    GPid pid = 0;
    gboolean ok = g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                                         G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                                         set_up_child, NULL, &pid, -1, log, log, NULL);
    close(log);
    daemon_pid = pid;
    return ok || fail(error, "cannot run lttng-sessiond. Install it (Debian: lttng-tools), or add "
                             "its directory to PATH.");
}

gboolean lttng_daemon_start(const char *home, GError **error)
{
    sigset_t awaited, alarms;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = kill_daemon, .sa_flags = SA_RESTART},
              NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    g_autofree char *log_path = g_build_filename(home, "daemon.log", NULL);
    if (!spawn(log_path, error))
        return FALSE;
    int number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = START_SECONDS});
    if (number == SIGUSR1)
        return TRUE;
    if (number < 0)
        return fail(error, "lttng-sessiond was not ready after %d s", START_SECONDS);
    g_autofree char *log = NULL;
    g_file_get_contents(log_path, &log, NULL, NULL);
    return fail(error, "lttng-sessiond failed to start: %.400s", log ? g_strstrip(log) : "");
}

void lttng_daemon_arm_deadline(void)
{
    alarm(CALL_SECONDS);
}

gboolean lttng_daemon_disarm_deadline(void)
{
    alarm(0);
    return !deadline_passed;
}

void lttng_daemon_stop(gboolean gracefully)
{
    if (daemon_pid <= 0)
        return;
    kill(gracefully ? daemon_pid : -daemon_pid, gracefully ? SIGTERM : SIGKILL);
    alarm(EXIT_SECONDS);
    while (waitpid(-daemon_pid, NULL, 0) > 0 || errno == EINTR)
        continue;
    alarm(0);
    daemon_pid = 0;
}
