#include "supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared-directory.h"
#include "shared-memory.h"
#include "supervisor-process.h"
#include "viewer/format/error.h"

/* The keeper has its own deadlines. This one is for a keeper that is itself stopped. */
enum { ANSWER_TIMEOUT_MS = 120000 };

struct Keeper {
    KeeperPlan plan;
    GPid pid;
    int socket;
    Route route;
    char *snapshot; /* the directory of the one that is under way */
    WaitFiles wait_files;
};

static gboolean make_plan(KeeperPlan *plan, const KeeperOptions *options, GError **error)
{
    plan->directory = g_strdup(options->directory);
    plan->buffer_size = options->buffer_size;
    plan->is_ring = options->ring_size > 0;
    if (plan->is_ring && !shared_memory_divide_ring(options->ring_size, &plan->buffer_size, error))
        return FALSE;
    if (options->watch_alerts && (plan->alerts = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0)
        return fail_errno(error, "cannot make an event descriptor");
    return scratch_create(&plan->scratch, error);
}

static gboolean fork_keeper(Keeper *keeper, gboolean rescues, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    keeper->socket = ends[0];
    keeper->pid = fork();
    if (keeper->pid == 0 && rescues)
        keeper_process_rescue(&keeper->plan, &keeper->route, ends[1]);
    if (keeper->pid == 0)
        keeper_process_run(&keeper->plan, ends[1]);
    gboolean ok = keeper->pid > 0 || fail_errno(error, "cannot fork");
    close(ends[1]);
    return ok;
}

static gboolean fail_without_markers(const char *cause, GError **error)
{
    return fail(error, KEEPER_NO_MARKERS "%s%s", cause, g_str_has_suffix(cause, ".") ? "" : ".");
}

Keeper *keeper_start(const KeeperOptions *options, GError **error)
{
    Attachment *attachment = NULL;
    if (options->attach_to != KEEPER_LAUNCH &&
        !(attachment = attachment_find(MAX(options->attach_to, 0), error)))
        return NULL;
    Keeper *keeper = g_new0(Keeper, 1);
    keeper->plan.attachment = attachment;
    keeper->socket = keeper->plan.alerts = -1;
    wait_files_prepare(&keeper->wait_files);
    g_autoptr(GError) failure = NULL;
    if (make_plan(&keeper->plan, options, &failure) && fork_keeper(keeper, FALSE, &failure))
        return keeper;
    if (attachment)
        fail_without_markers(failure->message, error);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    keeper_free(keeper);
    return NULL;
}

static gboolean receive(const Keeper *keeper, Answer *answer)
{
    int ready;
    do
        ready = poll(&(struct pollfd){keeper->socket, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS);
    while (ready < 0 && errno == EINTR);
    if (ready > 0 && recv(keeper->socket, answer, sizeof *answer, 0) == sizeof *answer)
        return TRUE;
    *answer = (Answer){.failure = "the process that controls LTTng was killed or does not answer"};
    return FALSE;
}

gboolean keeper_wait_until_ready(Keeper *keeper, GError **error)
{
    Answer answer;
    receive(keeper, &answer);
    keeper->route = answer.route;
    return !answer.failure[0] || fail_without_markers(answer.failure, error);
}

const char *keeper_home(const Keeper *keeper)
{
    return keeper->plan.scratch.path;
}

/* If the keeper has gone, its answer says so. `fd` may be -1. */
static void ask(const Keeper *keeper, Request request, int fd)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fd)];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    sendmsg(keeper->socket, &message, MSG_NOSIGNAL);
}

gboolean keeper_take_alert(Keeper *keeper)
{
    eventfd_t count;
    return eventfd_read(keeper->plan.alerts, &count) == 0;
}

gboolean keeper_take_last_alert(Keeper *keeper)
{
    g_assert(!keeper->snapshot);
    Answer answer;
    ask(keeper, REQUEST_LOOK, -1);
    receive(keeper, &answer);
    return keeper_take_alert(keeper);
}

gboolean keeper_ask_for_snapshot(Keeper *keeper, const char *directory, GError **error)
{
    g_assert(keeper->plan.is_ring && !keeper->snapshot);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", directory);
    const Route *route = &keeper->route;
    gboolean ok = route->uid == geteuid() || fchown(fd, route->uid, route->gid) == 0 ||
                  fail_errno(error, "cannot lend %s to user %u, who runs LTTng for root", directory,
                             route->uid);
    if (ok) {
        ask(keeper, REQUEST_SNAPSHOT, fd);
        keeper->snapshot = g_strdup(directory);
    }
    close(fd);
    return ok;
}

int keeper_snapshot_fd(const Keeper *keeper)
{
    return keeper->socket;
}

static void unpack(const Answer *answer, KeeperResult *result, GPtrArray *warnings)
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
        loan_take_back(directory);
}

gboolean keeper_collect_snapshot(Keeper *keeper, KeeperResult *result, GPtrArray *warnings,
                                 GError **error)
{
    Answer answer;
    receive(keeper, &answer);
    take_back(keeper->snapshot);
    g_clear_pointer(&keeper->snapshot, g_free);
    unpack(&answer, result, warnings);
    return !answer.failure[0] || fail(error, "%s", answer.failure);
}

void keeper_stop(Keeper *keeper)
{
    shutdown(keeper->socket, SHUT_WR);
}

/* It is killed only while it is still our child, so that its id cannot be another's. */
static void reap(Keeper *keeper)
{
    if (waitpid(keeper->pid, NULL, WNOHANG) == 0) {
        kill(keeper->pid, SIGKILL);
        waitpid(keeper->pid, NULL, 0);
    }
}

void keeper_wait_until_saved(Keeper *keeper, KeeperResult *result, GPtrArray *warnings)
{
    Answer answer;
    if (!receive(keeper, &answer)) {
        g_ptr_array_add(warnings,
                        g_strdup_printf("The last markers may be missing: %s.", answer.failure));
        reap(keeper);
        close(keeper->socket);
        keeper->socket = keeper->pid = -1;
        if (fork_keeper(keeper, TRUE, NULL))
            receive(keeper, &answer);
    }
    unpack(&answer, result, warnings);
}

static void wait_for_exit(Keeper *keeper)
{
    Answer answer;
    keeper_stop(keeper);
    while (receive(keeper, &answer))
        if (answer.stays)
            return;
    reap(keeper);
}

void keeper_free(Keeper *keeper)
{
    if (!keeper)
        return;
    KeeperPlan *plan = &keeper->plan;
    if (keeper->pid > 0)
        wait_for_exit(keeper);
    if (keeper->socket >= 0)
        close(keeper->socket);
    if (plan->alerts >= 0)
        close(plan->alerts);
    take_back(plan->directory);
    take_back(keeper->snapshot);
    scratch_clear(&plan->scratch);
    wait_files_tidy(&keeper->wait_files);
    attachment_free(plan->attachment);
    g_free(plan->directory);
    g_free(keeper->snapshot);
    g_free(keeper);
}
