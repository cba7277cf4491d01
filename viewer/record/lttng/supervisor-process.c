#include "supervisor-process.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon.h"
#include "marker-feed.h"
#include "placeholder.h"
#include "session.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/privileged/message.h"

/* In a program that links LTTng-UST itself, that can sleep for 5 s before it looks for a daemon. */
#define JOINING_TIME (7 * SECOND)

enum { TICK_MS = 100, SHORT_TICK_MS = 20, STAYING_PAUSE_US = 200000 };

/* The descriptors that the daemon or its consumer may hold, with a margin. */
enum { DAEMON_FILES = 128, DAEMON_FILES_A_CPU = 16 };

typedef struct {
    const SupervisorPlan *plan;
    int socket;
    Route route;
    MarkerFeed *feed;
} Process;

static void send_answer(const Process *process, Answer *answer, const GString *warnings,
                        const GError *failure)
{
    answer->route = process->route;
    g_strlcpy(answer->warnings, warnings ? warnings->str : "", sizeof answer->warnings);
    g_strlcpy(answer->failure, failure ? failure->message : "", sizeof answer->failure);
    message_send(process->socket, answer, sizeof *answer, MESSAGE_NO_FD);
}

static gboolean is_needed(const Process *process, int fd)
{
    return fd == process->socket || fd == process->plan->alerts || fd == process->plan->children ||
           fd == process->plan->scratch.lock;
}

/*
 * Leaves the terminal's session, and closes inherited descriptors, as a pipe's reader waits for all
 * its writers.
 */
static void detach(const Process *process)
{
    setsid();
    prctl(PR_SET_NAME, "cvviz-keeper");
    signal(SIGPIPE, SIG_IGN);
    int null = open("/dev/null", O_RDWR);
    g_autoptr(GPtrArray) open_files = directory_list("/proc/self/fd");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (!is_needed(process, fd))
            dup2(null, fd);
    for (guint i = 0; i < open_files->len; i++) {
        int fd = (int)g_ascii_strtoll(path_last_part(open_files->pdata[i]), NULL, 10);
        if (fd > STDERR_FILENO && !is_needed(process, fd))
            close(fd);
    }
    lttng_daemon_prepare();
}

static gboolean enter_directory_as_user(const Process *process, GError **error)
{
    const SupervisorPlan *plan = process->plan;
    return (chdir(plan->directory) == 0 || fail_errno(error, "cannot enter %s", plan->directory)) &&
           route_take(&process->route, plan->attachment, plan->scratch.path, error);
}

/* Under the lock, each recording sees the room that the ones before it have left. */
static gboolean start_launch(Process *process, GError **error)
{
    const SupervisorPlan *plan = process->plan;
    g_auto(Placeholder) placeholder = {0};
    if (!placeholder_start(&placeholder, plan->scratch.path, error) ||
        !route_choose(NULL, plan->scratch.path, &process->route, error) ||
        !enter_directory_as_user(process, error))
        return FALSE;
    g_autofree char *output = route_reach_daemon(NULL, plan->scratch.path, error);
    if (!output)
        return FALSE;
    int lock = route_lock();
    process->feed = marker_feed_start(plan, output, error);
    gboolean ok = process->feed && placeholder_join(&placeholder, error) &&
                  (marker_feed_has_program(process->feed) ||
                   lttng_daemon_fail(error, "LTTng could not allocate its buffers"));
    close(lock);
    return ok;
}

static gboolean start_attached_feed(Process *process, GError **error)
{
    const SupervisorPlan *plan = process->plan;
    if (!route_choose(plan->attachment, plan->scratch.path, &process->route, error) ||
        !enter_directory_as_user(process, error))
        return FALSE;
    g_autofree char *output = route_reach_daemon(plan->attachment, plan->scratch.path, error);
    if (output && !lttng_daemon_is_ours())
        lttng_destroy_sessions_if(scratch_is_session_abandoned);
    process->feed = output ? marker_feed_start(plan, output, error) : NULL;
    return process->feed != NULL;
}

static gboolean wait_for_program(const Process *process, GError **error)
{
    gint64 deadline = clock_now() + JOINING_TIME;
    while (!marker_feed_has_program(process->feed)) {
        if (clock_now() > deadline || message_wait(process->socket, 10))
            return fail(error,
                        "%s did not join the LTTng daemon. It may be stopped, or have closed "
                        "LTTng's descriptors",
                        process->plan->attachment->subject);
        if (!process->route.is_system)
            wait_files_wake_programs();
    }
    /* The daemon answers only when it has finished with the program. */
    lttng_count_sessions();
    return TRUE;
}

static gboolean start_attach(Process *process, GError **error)
{
    int lock = route_lock();
    gboolean ok = start_attached_feed(process, error);
    close(lock);
    return ok && wait_for_program(process, error);
}

/* LTTng says no more than that a call failed, or that its consumer has ended. */
static void explain_file_limit(GError **error)
{
    struct rlimit files;
    guint64 needed = DAEMON_FILES + DAEMON_FILES_A_CPU * sysconf(_SC_NPROCESSORS_CONF);
    if (!lttng_daemon_is_ours() || getrlimit(RLIMIT_NOFILE, &files) < 0 || files.rlim_cur >= needed)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    fail(error,
         "the limit on open files is %lu, and LTTng may need %" G_GUINT64_FORMAT
         ". Raise it with ulimit -n (%s)",
         (gulong)files.rlim_cur, needed, cause->message);
}

static gboolean start(Process *process, GError **error)
{
    if (process->plan->attachment ? start_attach(process, error) : start_launch(process, error))
        return marker_feed_check_ring(process->feed, error);
    explain_file_limit(error);
    return FALSE;
}

/* The recorder's shutdown and its death both read as the end of the socket. */
static Request receive_request(int socket, int *fd)
{
    Request request;
    return message_receive(socket, &request, sizeof request, fd) == sizeof request ? request
                                                                                   : REQUEST_END;
}

static void take_snapshot(const Process *process, int directory)
{
    Answer answer = {0};
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", directory);
    marker_feed_snapshot(process->feed, path, &answer.result, warnings, &error);
    close(directory);
    send_answer(process, &answer, warnings, error);
}

static void tend(const Process *process)
{
    if (marker_feed_tend(process->feed))
        eventfd_write(process->plan->alerts, 1);
}

static void serve(const Process *process)
{
    int tick = process->plan->alerts >= 0 || process->plan->children >= 0 ? SHORT_TICK_MS : TICK_MS;
    for (;;) {
        int directory = -1;
        if (!message_wait(process->socket, tick)) {
            tend(process);
            continue;
        }
        switch (receive_request(process->socket, &directory)) {
        case REQUEST_SNAPSHOT:
            take_snapshot(process, directory);
            break;
        case REQUEST_LOOK:
            tend(process);
            send_answer(process, &(Answer){0}, NULL, NULL);
            break;
        default:
            return;
        }
    }
}

static void finish(const Process *process)
{
    Answer answer = {0};
    g_autoptr(GString) warnings = g_string_new(NULL);
    marker_feed_finish(process->feed, &answer.result, warnings);
    send_answer(process, &answer, warnings, NULL);
}

/* Stops our daemon unless it has more sessions than `own`. */
static gboolean stop_daemon_if_idle(int own)
{
    int lock = route_lock();
    if (lttng_count_sessions() <= own)
        lttng_daemon_stop(TRUE);
    close(lock);
    return !lttng_daemon_is_ours();
}

/* Another recording, or the user, has a session on the daemon that we started. */
static void stay(const Process *process)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    G_GNUC_UNUSED int ignored = chdir("/");
    send_answer(process, &(Answer){.stays = TRUE}, NULL, NULL);
    while (!stop_daemon_if_idle(0))
        g_usleep(STAYING_PAUSE_US);
}

G_GNUC_NORETURN static void leave(Process *process)
{
    /* All is on disk, and its own files are in our scratch. Asked to exit, it would take 0.5 s. */
    if (!process->plan->attachment)
        lttng_daemon_stop(FALSE);
    else if (!(lttng_daemon_is_ours() && stop_daemon_if_idle(process->feed != NULL)) &&
             process->feed)
        marker_feed_destroy_session(process->feed);
    if (process->feed && !process->plan->attachment)
        marker_feed_remove_unused(process->feed);
    g_clear_pointer(&process->feed, marker_feed_free);
    route_release_directory();
    directory_remove(process->plan->scratch.path);
    if (lttng_daemon_is_ours())
        stay(process);
    _exit(0);
}

void supervisor_process_run(const SupervisorPlan *plan, int socket)
{
    Process process = {.plan = plan, .socket = socket};
    GError *error = NULL;
    detach(&process);
    gboolean ok = start(&process, &error);
    send_answer(&process, &(Answer){0}, NULL, error);
    if (ok) {
        serve(&process);
        finish(&process);
    }
    leave(&process);
}

void supervisor_process_rescue(const SupervisorPlan *plan, const Route *route, int socket)
{
    Process process = {.plan = plan, .socket = socket, .route = *route};
    detach(&process);
    if (!enter_directory_as_user(&process, NULL))
        _exit(1);
    process.feed = marker_feed_recover(plan);
    finish(&process);
    leave(&process);
}
