#include "supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared-memory.h"
#include "supervisor-process.h"
#include "viewer/format/error.h"
#include "viewer/record/privileged/message.h"

/* The supervisor has its own deadlines. This one is for a supervisor that is itself stopped. */
enum { ANSWER_TIMEOUT_MS = 120000 };

struct Supervisor {
    SupervisorPlan plan;
    GPid pid;
    int socket;
    Route route;
    char *snapshot; /* the directory of the one that is under way */
    WaitFiles wait_files;
};

static gboolean make_plan(SupervisorPlan *plan, const SupervisorOptions *options, GError **error)
{
    plan->directory = g_strdup(options->directory);
    plan->buffer_size = options->buffer_size;
    plan->is_ring = options->ring_size > 0;
    if (plan->is_ring && !shared_memory_divide_ring(options->ring_size, &plan->buffer_size, error))
        return FALSE;
    if (options->watch_alerts && (plan->alerts = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0)
        return fail_errno(error, "cannot make an event descriptor");
    if (plan->attachment && plan->attachment->root &&
        (plan->children = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0)
        return fail_errno(error, "cannot make an event descriptor");
    return scratch_create(&plan->scratch, error);
}

static gboolean fork_supervisor(Supervisor *supervisor, gboolean rescues, GError **error)
{
    supervisor->pid = message_fork(&supervisor->socket);
    if (supervisor->pid == 0 && rescues)
        supervisor_process_rescue(&supervisor->plan, &supervisor->route, supervisor->socket);
    if (supervisor->pid == 0)
        supervisor_process_run(&supervisor->plan, supervisor->socket);
    return supervisor->pid > 0 || fail_errno(error, "cannot start the process that controls LTTng");
}

static gboolean fail_without_markers(const char *cause, GError **error)
{
    return fail(error, SUPERVISOR_NO_MARKERS "%s%s", cause,
                g_str_has_suffix(cause, ".") ? "" : ".");
}

Supervisor *supervisor_start(const SupervisorOptions *options, GError **error)
{
    Attachment *attachment = NULL;
    if (options->attach_to != SUPERVISOR_LAUNCH &&
        !(attachment = attachment_find(MAX(options->attach_to, 0), error)))
        return NULL;
    Supervisor *supervisor = g_new0(Supervisor, 1);
    supervisor->plan.attachment = attachment;
    supervisor->socket = supervisor->plan.alerts = supervisor->plan.children = -1;
    wait_files_prepare(&supervisor->wait_files);
    g_autoptr(GError) failure = NULL;
    if (make_plan(&supervisor->plan, options, &failure) &&
        fork_supervisor(supervisor, FALSE, &failure))
        return supervisor;
    if (attachment)
        fail_without_markers(failure->message, error);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    supervisor_free(supervisor);
    return NULL;
}

static gboolean receive(const Supervisor *supervisor, Answer *answer)
{
    if (message_wait(supervisor->socket, ANSWER_TIMEOUT_MS) &&
        message_receive(supervisor->socket, answer, sizeof *answer, NULL) == sizeof *answer)
        return TRUE;
    *answer = (Answer){.failure = "the process that controls LTTng was killed or does not answer"};
    return FALSE;
}

gboolean supervisor_wait_until_ready(Supervisor *supervisor, GError **error)
{
    Answer answer;
    receive(supervisor, &answer);
    supervisor->route = answer.route;
    return !answer.failure[0] || fail_without_markers(answer.failure, error);
}

const char *supervisor_home(const Supervisor *supervisor)
{
    return supervisor->plan.scratch.path;
}

/* If the supervisor has gone, the next receive() says so. */
static void ask(const Supervisor *supervisor, Request request, int fd)
{
    message_send(supervisor->socket, &request, sizeof request, fd);
}

gboolean supervisor_take_alert(Supervisor *supervisor)
{
    eventfd_t count;
    return eventfd_read(supervisor->plan.alerts, &count) == 0;
}

void supervisor_announce_child(Supervisor *supervisor)
{
    eventfd_write(supervisor->plan.children, 1);
}

gboolean supervisor_take_last_alert(Supervisor *supervisor)
{
    g_assert(!supervisor->snapshot);
    Answer answer;
    ask(supervisor, REQUEST_LOOK, MESSAGE_NO_FD);
    receive(supervisor, &answer);
    return supervisor_take_alert(supervisor);
}

gboolean supervisor_ask_for_snapshot(Supervisor *supervisor, const char *directory, GError **error)
{
    g_assert(supervisor->plan.is_ring && !supervisor->snapshot);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", directory);
    const Route *route = &supervisor->route;
    gboolean ok = route->uid == geteuid() || fchown(fd, route->uid, route->gid) == 0 ||
                  fail_errno(error, "cannot lend %s to user %u, who runs LTTng for root", directory,
                             route->uid);
    if (ok) {
        ask(supervisor, REQUEST_SNAPSHOT, fd);
        supervisor->snapshot = g_strdup(directory);
    }
    close(fd);
    return ok;
}

int supervisor_snapshot_fd(const Supervisor *supervisor)
{
    return supervisor->socket;
}

static void unpack(const Answer *answer, SupervisorResult *result, GPtrArray *warnings)
{
    *result = answer->result;
    g_auto(GStrv) lines = g_strsplit(answer->warnings, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_ptr_array_add(warnings, g_strdup(*line));
}

static void take_back(const char *directory)
{
    if (directory && geteuid() == 0)
        shared_directory_take_back(directory);
}

gboolean supervisor_collect_snapshot(Supervisor *supervisor, SupervisorResult *result,
                                     GPtrArray *warnings, GError **error)
{
    Answer answer;
    receive(supervisor, &answer);
    take_back(supervisor->snapshot);
    g_clear_pointer(&supervisor->snapshot, g_free);
    unpack(&answer, result, warnings);
    return !answer.failure[0] || fail(error, "%s", answer.failure);
}

void supervisor_stop(Supervisor *supervisor)
{
    shutdown(supervisor->socket, SHUT_WR);
}

/* It is killed only while it is still our child, so that its id cannot be another's. */
static void reap(Supervisor *supervisor)
{
    if (waitpid(supervisor->pid, NULL, WNOHANG) == 0) {
        kill(supervisor->pid, SIGKILL);
        waitpid(supervisor->pid, NULL, 0);
    }
}

void supervisor_wait_until_saved(Supervisor *supervisor, SupervisorResult *result,
                                 GPtrArray *warnings)
{
    Answer answer;
    if (!receive(supervisor, &answer)) {
        g_ptr_array_add(warnings,
                        g_strdup_printf("The last markers may be missing: %s.", answer.failure));
        reap(supervisor);
        close(supervisor->socket);
        if (fork_supervisor(supervisor, TRUE, NULL))
            receive(supervisor, &answer);
    }
    unpack(&answer, result, warnings);
}

static void wait_for_exit(Supervisor *supervisor)
{
    Answer answer;
    supervisor_stop(supervisor);
    while (receive(supervisor, &answer))
        if (answer.stays)
            return;
    reap(supervisor);
}

void supervisor_free(Supervisor *supervisor)
{
    if (!supervisor)
        return;
    SupervisorPlan *plan = &supervisor->plan;
    if (supervisor->pid > 0)
        wait_for_exit(supervisor);
    if (supervisor->socket >= 0)
        close(supervisor->socket);
    if (plan->alerts >= 0)
        close(plan->alerts);
    if (plan->children >= 0)
        close(plan->children);
    take_back(plan->directory);
    take_back(supervisor->snapshot);
    scratch_clear(&plan->scratch);
    wait_files_tidy(&supervisor->wait_files);
    attachment_free(plan->attachment);
    g_free(plan->directory);
    g_free(supervisor->snapshot);
    g_free(supervisor);
}
