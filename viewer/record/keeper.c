#include "keeper.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "caller.h"
#include "lttng-daemon.h"
#include "lttng-session.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

/* The keeper has its own deadlines. This one is for a keeper that is itself stopped. */
enum { ANSWER_TIMEOUT_MS = 120000, NOBODY = 65534 };

struct Keeper {
    GPid pid;
    int socket;
    char *home, *markers;
    gboolean changes_user;
    WaitFiles wait_files;
};

/* The keeper sends one when the session has started, and one when it has stopped. */
typedef struct {
    guint64 discarded;
    char failure[512];
} Answer;

static void answer(int socket, guint64 discarded, const GError *failure)
{
    Answer message = {.discarded = discarded};
    g_strlcpy(message.failure, failure ? failure->message : "", sizeof message.failure);
    send(socket, &message, sizeof message, MSG_NOSIGNAL);
}

/* Leaves the terminal's signals, and the descriptors whose other ends wait for the recorder. */
static void detach(int socket)
{
    setsid();
    prctl(PR_SET_NAME, "cvviz-keeper");
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != socket)
            dup2(null, fd);
    g_autoptr(GPtrArray) open_files = directory_list("/proc/self/fd");
    for (guint i = 0; i < open_files->len; i++) {
        int fd =
            (int)g_ascii_strtoll((char *)open_files->pdata[i] + sizeof "/proc/self/fd", NULL, 10);
        if (fd > STDERR_FILENO && fd != socket)
            close(fd);
    }
}

static gboolean start_session(const Keeper *keeper, gsize buffer_size, GError **error)
{
    if (chdir(keeper->markers) < 0)
        return fail_errno(error, "cannot enter %s", keeper->markers);
    if (keeper->changes_user && !caller_become(NOBODY, NOBODY, NULL, error))
        return FALSE;
    g_setenv("LTTNG_HOME", keeper->home, TRUE);
    return lttng_daemon_start(keeper->home, error) &&
           lttng_markers_start(keeper->home, buffer_size, error);
}

G_GNUC_NORETURN static void keep(const Keeper *keeper, int socket, gsize buffer_size)
{
    GError *error = NULL;
    detach(socket);
    gboolean ok = start_session(keeper, buffer_size, &error);
    answer(socket, 0, error);
    if (ok) {
        /* The recorder's shutdown and its death both read as the end of the socket. */
        char byte;
        recv(socket, &byte, 1, 0);
        guint64 discarded = 0;
        ok = lttng_markers_stop(&discarded, &error);
        answer(socket, discarded, error);
    }
    lttng_daemon_stop(ok);
    directory_remove(keeper->home);
    _exit(0);
}

static gboolean prepare_directories(Keeper *keeper, GError **error)
{
    /* Sockets live here, so the path must be short whatever TMPDIR is. */
    g_autofree char *home = g_strdup(SHARED_MEMORY "/cvviz-XXXXXX");
    if (!g_mkdtemp(home))
        return fail_errno(error, "LTTng needs a writable " SHARED_MEMORY);
    keeper->home = g_steal_pointer(&home);
    if (keeper->changes_user &&
        (chown(keeper->home, NOBODY, NOBODY) < 0 || chown(keeper->markers, NOBODY, NOBODY) < 0))
        return fail_errno(error,
                          "cannot lend %s to the user nobody, who runs LTTng for root (try "
                          "-o on a local file system)",
                          keeper->markers);
    return TRUE;
}

static gboolean fork_keeper(Keeper *keeper, gsize buffer_size, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    keeper->socket = ends[0];
    keeper->pid = fork();
    if (keeper->pid == 0)
        keep(keeper, ends[1], buffer_size);
    gboolean ok = keeper->pid > 0 || fail_errno(error, "cannot fork");
    close(ends[1]);
    return ok;
}

Keeper *keeper_start(const char *markers_directory, gsize buffer_size, GError **error)
{
    Keeper *keeper = g_new0(Keeper, 1);
    keeper->socket = -1;
    keeper->markers = g_strdup(markers_directory);
    keeper->changes_user = geteuid() == 0;
    wait_files_prepare(&keeper->wait_files);
    if (!prepare_directories(keeper, error) || !fork_keeper(keeper, buffer_size, error))
        g_clear_pointer(&keeper, keeper_free);
    return keeper;
}

static gboolean is_readable_in_time(const Keeper *keeper)
{
    return poll(&(struct pollfd){keeper->socket, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS) > 0;
}

gboolean keeper_wait_until_saved(Keeper *keeper, guint64 *discarded, GError **error)
{
    Answer message;
    if (!is_readable_in_time(keeper) ||
        recv(keeper->socket, &message, sizeof message, 0) != sizeof message)
        return fail(error, "the process that controls LTTng was killed or does not answer");
    *discarded = message.discarded;
    return !message.failure[0] || fail(error, "%s", message.failure);
}

gboolean keeper_wait_until_ready(Keeper *keeper, GError **error)
{
    guint64 none;
    return keeper_wait_until_saved(keeper, &none, error);
}

GPid keeper_pid(const Keeper *keeper)
{
    return keeper->pid;
}

const char *keeper_home(const Keeper *keeper)
{
    return keeper->home;
}

void keeper_stop(Keeper *keeper)
{
    shutdown(keeper->socket, SHUT_WR);
}

static void wait_for_exit(Keeper *keeper)
{
    Answer unread;
    keeper_stop(keeper);
    while (is_readable_in_time(keeper) && recv(keeper->socket, &unread, sizeof unread, 0) > 0)
        continue;
    /* It is killed only while it is still our child, so that its id cannot be another's. */
    if (waitpid(keeper->pid, NULL, WNOHANG) == 0) {
        kill(keeper->pid, SIGKILL);
        waitpid(keeper->pid, NULL, 0);
    }
}

static int take_back(const char *path, G_GNUC_UNUSED const struct stat *status,
                     G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return lchown(path, geteuid(), getegid());
}

void keeper_free(Keeper *keeper)
{
    if (!keeper)
        return;
    if (keeper->pid > 0)
        wait_for_exit(keeper);
    if (keeper->socket >= 0)
        close(keeper->socket);
    if (keeper->changes_user)
        nftw(keeper->markers, take_back, 16, FTW_PHYS | FTW_MOUNT);
    if (keeper->home)
        directory_remove(keeper->home);
    wait_files_tidy(&keeper->wait_files);
    g_free(keeper->home);
    g_free(keeper->markers);
    g_free(keeper);
}
