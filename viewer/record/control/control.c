#include "control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/privileged/message.h"
#include "viewer/record/procfs/proc.h"

#define VARIABLE "CVVIZ_RUNTIME_DIR"
#define PREFIX "recorder-"

enum { PATIENCE_MS = 500 };

struct Control {
    int home, listener;
    int recording; /* held open, so that no other directory gets its inode */
    char *name;
    GArray *clients; /* whose requests have not come yet */
};

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

#define AUTO_CLOSE __attribute__((cleanup(close_if_open)))

/* This path is the same under a login, cron and sudo. XDG_RUNTIME_DIR differs among them. */
static char *home_path(void)
{
    const char *chosen = g_getenv(VARIABLE);
    return chosen && *chosen ? g_strdup(chosen) : g_strdup_printf("/tmp/cvviz-%u", geteuid());
}

static int open_home(GError **error)
{
    g_autofree char *path = home_path();
    int home = mkdir(path, 0700) == 0 || errno == EEXIST
                   ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                   : -1;
    struct stat status;
    if (home >= 0 && fstat(home, &status) == 0 && status.st_uid == geteuid() &&
        (status.st_mode & 077) == 0)
        return home;
    fail(error,
         "cannot keep the recorders' sockets in %s: %s. Name a private directory in " VARIABLE ".",
         path, home < 0 ? g_strerror(errno) : "it is not yours alone");
    close_if_open(&home);
    return -1;
}

/* An address holds 108 bytes, so it goes through the directory's descriptor. */
static struct sockaddr_un address_of(int home, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", home, name);
    return address;
}

char *control_name(const char *recording, GError **error)
{
    struct stat status;
    if (stat(recording, &status) == 0)
        return g_strdup_printf(PREFIX "%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT,
                               (guint64)status.st_dev, (guint64)status.st_ino);
    fail_errno(error, "cannot open the recording %s", recording);
    return NULL;
}

/* The socket is renamed once it listens, or a client could remove it as a killed recorder's. */
static gboolean start_listening(Control *control, GError **error)
{
    g_autofree char *unready = g_strconcat(".", control->name, NULL);
    struct sockaddr_un address = address_of(control->home, unready);
    unlinkat(control->home, unready, 0);
    control->listener = message_socket(SOCK_NONBLOCK);
    if (control->listener >= 0 &&
        bind(control->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(control->listener, SOMAXCONN) == 0 &&
        renameat(control->home, unready, control->home, control->name) == 0)
        return TRUE;
    g_autofree char *path = home_path();
    return fail_errno(error, "cannot make a socket in %s (name another directory in " VARIABLE ")",
                      path);
}

Control *control_open(const char *recording, GError **error)
{
    Control *control = g_new(Control, 1);
    *control = (Control){.home = open_home(error),
                         .listener = -1,
                         .recording = open(recording, O_PATH | O_CLOEXEC),
                         .clients = g_array_new(FALSE, FALSE, sizeof(int))};
    g_array_set_clear_func(control->clients, (GDestroyNotify)close_if_open);
    control->name = control->home >= 0 ? control_name(recording, error) : NULL;
    if (!control->name || !start_listening(control, error)) {
        control_free(control);
        return NULL;
    }
    /* systemd-tmpfiles removes what is days old, but leaves a locked directory alone. */
    flock(control->home, LOCK_SH | LOCK_NB);
    return control;
}

void control_free(Control *control)
{
    if (!control)
        return;
    if (control->name)
        unlinkat(control->home, control->name, 0);
    close_if_open(&control->listener);
    close_if_open(&control->home);
    close_if_open(&control->recording);
    g_array_unref(control->clients);
    g_free(control->name);
    g_free(control);
}

static gboolean send_dictionary(int fd, GVariant *taken)
{
    g_autoptr(GVariant) message = g_variant_ref_sink(taken);
    return message_send(fd, g_variant_get_data(message), g_variant_get_size(message),
                        MESSAGE_NO_FD);
}

/* NULL if the other end has gone. GVariant gives defaults for what is malformed. */
static GVariant *receive_dictionary(int fd)
{
    ssize_t size = message_next_size(fd);
    if (size <= 0)
        return NULL;
    void *data = g_malloc0(size);
    message_receive(fd, data, size, NULL);
    return g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE_VARDICT, data, size, FALSE, g_free, data));
}

/* No socket blocks, so a client that is slow to write or to read cannot hold up the recorder. */
GVariant *control_receive(Control *control, int *client)
{
    while (message_wait(control->listener, 0) &&
           (*client = accept4(control->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0)
        g_array_append_val(control->clients, *client);
    for (guint i = control->clients->len; i-- > 0;) {
        int *fd = &g_array_index(control->clients, int, i);
        if (!message_wait(*fd, 0))
            continue;
        GVariant *request = receive_dictionary(*fd);
        *client = *fd;
        if (request)
            *fd = -1;
        g_array_remove_index(control->clients, i);
        if (request)
            return request;
    }
    return NULL;
}

void control_reply(int client, GVariant *reply)
{
    send_dictionary(client, reply);
    close(client);
}

GPtrArray *control_list(GError **error)
{
    AUTO_CLOSE int home = open_home(error);
    if (home < 0)
        return NULL;
    g_autofree char *path = home_path();
    g_autoptr(GPtrArray) entries = directory_list(path);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++)
        if (g_str_has_prefix(path_last_part(entries->pdata[i]), PREFIX))
            g_ptr_array_add(names, g_path_get_basename(entries->pdata[i]));
    return names;
}

static gboolean fail_as_absent(GError **error, const char *text)
{
    g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, text);
    return FALSE;
}

static gboolean connect_to(int fd, const char *name, GError **error)
{
    AUTO_CLOSE int home = open_home(error);
    if (home < 0)
        return FALSE;
    struct sockaddr_un address = address_of(home, name);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return TRUE;
    if (errno != ECONNREFUSED && errno != ENOENT)
        return fail_errno(error, "cannot reach the recorder");
    struct stat status;
    if (fstatat(home, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(status.st_mode))
        unlinkat(home, name, 0);
    return fail_as_absent(error, "no recorder listens");
}

/* A recorder has deadlines of its own, so only one that is stopped could keep us for ever. */
static gboolean check_not_stopped(int fd, GError **error)
{
    struct ucred peer = {0};
    message_peer(fd, &peer);
    g_autofree char *status = proc_read_file(peer.pid, "status");
    return !status || !strstr(status, "\nState:\tT") ||
           fail(error, "the recorder, process %d, is suspended. Resume it with: kill -CONT %d",
                peer.pid, peer.pid);
}

GVariant *control_ask(const char *name, GVariant *request, GError **error)
{
    g_autoptr(GVariant) message = g_variant_ref_sink(request);
    AUTO_CLOSE int fd = message_socket(SOCK_NONBLOCK);
    if (!connect_to(fd, name, error) || !check_not_stopped(fd, error))
        return NULL;
    for (gboolean was_sent = send_dictionary(fd, message);
         was_sent && !message_wait(fd, PATIENCE_MS);)
        if (!check_not_stopped(fd, error))
            return NULL;
    GVariant *reply = receive_dictionary(fd);
    if (!reply)
        fail_as_absent(error, "the recorder ended before it answered");
    return reply;
}
