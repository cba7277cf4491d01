#include "helper.h"

#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"
#include "viewer/record/privileged/message.h"
#include "viewer/record/privileged/task-files.h"

struct Helper {
    GPid pid;
    int socket;
    gboolean is_under_sudo;
};

static gboolean spawn(Helper *helper, const char *const *argv, int input, GError **error)
{
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
    return g_spawn_async_with_fds(NULL, (char **)argv, NULL, flags, NULL, NULL, &helper->pid, input,
                                  -1, -1, error);
}

static gboolean start_directly(Helper *helper, const char *path, GError **error)
{
    int ends[2];
    if (!message_socket_pair(ends))
        return fail_errno(error, "cannot make a socket");
    helper->socket = ends[0];
    gboolean started = spawn(helper, (const char *[]){path, NULL}, ends[1], error);
    close(ends[1]);
    return started;
}

static gboolean is_from_root(int socket)
{
    struct ucred peer;
    return message_peer(socket, &peer) && peer.uid == 0;
}

/* Anyone can connect to an abstract socket, so take root's connection alone. */
static gboolean accept_root(Helper *helper, int listener, GError **error)
{
    while (waitpid(helper->pid, NULL, WNOHANG) == 0) {
        if (!message_wait(listener, 50))
            continue;
        int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0 && is_from_root(socket)) {
            helper->socket = socket;
            return TRUE;
        }
        if (socket >= 0)
            close(socket);
    }
    helper->pid = 0;
    return fail(error, "sudo did not run cvviz-privileged. Check your sudo rights, or leave out "
                       "--sudo to record with less detail.");
}

static gboolean start_through_sudo(Helper *helper, const char *path, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    struct sockaddr_un address;
    socklen_t size = message_abstract_address(&address, name);
    int listener = message_socket(0);
    if (listener < 0)
        return fail_errno(error, "cannot make a socket");
    gboolean ok =
        (bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 4) == 0) ||
        fail_errno(error, "cannot listen for cvviz-privileged");
    ok = ok && spawn(helper, (const char *[]){"sudo", "--", path, name, NULL}, -1, error) &&
         accept_root(helper, listener, error);
    close(listener);
    return ok;
}

Helper *helper_start(const char *path, gboolean sudo, GError **error)
{
    Helper *helper = g_new0(Helper, 1);
    helper->socket = -1;
    helper->is_under_sudo = sudo;
    if (!(sudo ? start_through_sudo : start_directly)(helper, path, error))
        g_clear_pointer(&helper, helper_free);
    return helper;
}

void helper_free(Helper *helper)
{
    if (!helper)
        return;
    if (helper->socket >= 0)
        close(helper->socket);
    if (helper->pid > 0)
        waitpid(helper->pid, NULL, 0);
    g_free(helper);
}

gboolean helper_send_with_file(Helper *helper, Request request, int fd, GError **error)
{
    request.version = PROTOCOL_VERSION;
    return message_send(helper->socket, &request, sizeof request, fd) ||
           fail_errno(error, "cannot reach cvviz-privileged");
}

gboolean helper_send(Helper *helper, Request request, GError **error)
{
    return helper_send_with_file(helper, request, MESSAGE_NO_FD, error);
}

gboolean helper_receive(Helper *helper, Reply *reply, int *fd, GError **error)
{
    if (message_receive(helper->socket, reply, sizeof *reply, fd) <= (ssize_t)offsetof(Reply, text))
        return fail(error, "cvviz-privileged ended before it had opened the kernel's events");
    if (*fd == MESSAGE_LOST_FD)
        return fail(error, "too many open files for this many CPUs and threads. Raise the limit "
                           "with ulimit -n, or use --capture sampled.");

    reply->text[sizeof reply->text - 1] = '\0';
    if (reply->type != REPLY_REFUSED && reply->type != REPLY_FAILED)
        return TRUE;
    g_set_error_literal(error, CV_ERROR,
                        reply->type == REPLY_REFUSED ? CV_ERROR_REFUSED : CV_ERROR_FAILED,
                        reply->text);
    return FALSE;
}

void helper_detach(Helper *helper)
{
    Reply reply;
    int fd;
    if (helper_send(helper, (Request){.type = REQUEST_DETACH}, NULL) &&
        helper_receive(helper, &reply, &fd, NULL) && helper->is_under_sudo) {
        waitpid(helper->pid, NULL, 0);
        helper->pid = 0;
    }
}

gboolean helper_confine(Helper *helper, GPid target, GError **error)
{
    Reply reply;
    int fd;
    return helper_send(helper, (Request){.type = REQUEST_CONFINE, .task.tid = target}, error) &&
           helper_receive(helper, &reply, &fd, error);
}

static gboolean peek_with_own_rights(const TaskQuery *query, Reply *reply, int *fd)
{
    int task = task_open(query->tid);
    if (task < 0)
        return FALSE;
    gboolean ok = task_file_is_text(query->file)
                      ? task_file_read(task, query, reply->text, sizeof reply->text)
                      : (*fd = task_file_open(task, query)) >= 0;
    close(task);
    return ok;
}

static gboolean peek(Helper *helper, TaskQuery query, Reply *reply, int *fd)
{
    if (!helper)
        return peek_with_own_rights(&query, reply, fd);
    return helper_send(helper, (Request){.type = REQUEST_PEEK, .task = query}, NULL) &&
           helper_receive(helper, reply, fd, NULL);
}

char *helper_read(Helper *helper, TaskQuery query)
{
    Reply reply;
    int fd;
    return peek(helper, query, &reply, &fd) ? g_strdup(reply.text) : NULL;
}

int helper_open(Helper *helper, TaskQuery query)
{
    Reply reply;
    int fd = -1;
    return peek(helper, query, &reply, &fd) ? fd : -1;
}
