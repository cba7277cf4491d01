#include "route.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"
#include "libcvmarkers/module.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/record/program/caller.h"

/* The first number on a line of a process's status. -1 if there is none. */
static gint64 read_status(gint32 pid, const char *key)
{
    g_autofree char *status = proc_read_file(pid, "status");
    const char *at = status ? strstr(status, key) : NULL;
    return at ? g_ascii_strtoll(at + strlen(key), NULL, 10) : -1;
}

static gint64 read_uid(gint32 pid)
{
    return read_status(pid, "\nUid:");
}

static gboolean has_module(gint32 pid)
{
    g_autofree char *maps = proc_read_file(pid, "maps");
    return maps && strstr(maps, "/" CV_MODULE_FILE);
}

static gboolean sees_as_we_do(gint32 pid, const char *path)
{
    g_autofree char *theirs = g_strdup_printf("/proc/%d/root%s", pid, path);
    struct stat ours, its;
    return stat(path, &ours) == 0 && stat(theirs, &its) == 0 && ours.st_dev == its.st_dev &&
           ours.st_ino == its.st_ino;
}

static char *read_variable(gint32 pid, const char *prefix)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *text = NULL;
    gsize size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (gsize at = 0; at < size; at += strlen(text + at) + 1)
        if (g_str_has_prefix(text + at, prefix))
            return g_strdup(text + at + strlen(prefix));
    return NULL;
}

/* A service that sets its own title has overwritten its environment, so the account's is tried. */
static char *find_home(gint32 pid, uid_t uid)
{
    g_autofree char *home = read_variable(pid, "LTTNG_HOME=");
    if (!home)
        home = read_variable(pid, "HOME=");
    const struct passwd *user = home ? NULL : getpwuid(uid);
    if (user)
        home = g_strdup(user->pw_dir);
    return home && home[0] == '/' && sees_as_we_do(pid, home) ? g_steal_pointer(&home) : NULL;
}

static GArray *list_all(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GPtrArray) entries = directory_list("/proc");
    for (guint i = 0; i < entries->len; i++) {
        gint32 pid = (gint32)strtol(path_last_part(entries->pdata[i]), NULL, 10);
        if (pid > 0 && (geteuid() == 0 || read_uid(pid) == getuid()))
            g_array_append_val(pids, pid);
    }
    return pids;
}

static gboolean explain_absence(GPid root, gboolean is_apart, GError **error)
{
    if (!root)
        return fail(error, "There are no markers: no process that you can trace has the LTTng "
                           "module loaded. Start yours with CVMARKERS=on.");
    if (is_apart)
        return fail(error,
                    "There are no markers: process %d has a " SHARED_MEMORY " of its own, as in a "
                    "container, and cannot find an LTTng daemon outside. Run cvviz beside it.",
                    root);
    g_autofree char *maps = proc_read_file(root, "maps");
    if (!maps)
        return fail(error,
                    "There are no markers: process %d is another user's, or is closed to "
                    "debuggers, and --sudo does not reach LTTng. Run cvviz as root itself.",
                    root);
    return fail(error,
                "There are no markers: process %d has not loaded the LTTng module. To record "
                "them, start it with CVMARKERS=on.",
                root);
}

Attachment *attachment_find(GPid root, GError **error)
{
    g_autoptr(GArray) pids = root ? proc_list_family(root, NULL) : list_all();
    gboolean is_apart = FALSE;
    for (guint i = 0; i < pids->len; i++) {
        gint32 pid = g_array_index(pids, gint32, i);
        gint64 uid = read_uid(pid), gid = read_status(pid, "\nGid:");
        if (uid < 0 || gid < 0 || !has_module(pid))
            continue;
        if (!sees_as_we_do(pid, SHARED_MEMORY)) {
            is_apart = TRUE;
            continue;
        }
        Attachment found = {root, g_strdup_printf("process %d", pid), (uid_t)uid, (gid_t)gid,
                            find_home(pid, (uid_t)uid)};
        return g_memdup2(&found, sizeof found);
    }
    explain_absence(root, is_apart, error);
    return NULL;
}

void attachment_free(Attachment *attachment)
{
    if (!attachment)
        return;
    g_free(attachment->subject);
    g_free(attachment->home);
    g_free(attachment);
}

GArray *attachment_list_pids(const Attachment *attachment)
{
    return proc_list_family(attachment->root, NULL);
}

#define LOCK_TIME (5 * SECOND)

enum { NOBODY = 65534 };

static gboolean has_changed_user;
static GPid holder;

static gboolean can_use_home(const Attachment *attachment)
{
    if (!attachment->home)
        return FALSE;
    g_autofree char *own = g_build_filename(attachment->home, ".lttng", NULL);
    uid_t before = geteuid();
    if (seteuid(attachment->uid) < 0)
        return FALSE;
    gboolean can =
        faccessat(AT_FDCWD, own, W_OK, AT_EACCESS) == 0 ||
        (errno == ENOENT && faccessat(AT_FDCWD, attachment->home, W_OK, AT_EACCESS) == 0);
    return seteuid(before) == 0 && can;
}

gboolean route_choose(const Attachment *attachment, const char *scratch, Route *route,
                      GError **error)
{
    gboolean is_root = geteuid() == 0;
    *route = (Route){geteuid(), getegid(), FALSE};
    if (!attachment) {
        if (is_root)
            *route = (Route){NOBODY, NOBODY, FALSE};
        return TRUE;
    }
    /* No daemon has its home in `scratch`, so only the system's can answer. */
    g_setenv("LTTNG_HOME", scratch, TRUE);
    if (lttng_daemon_is_alive() ||
        (is_root && (attachment->uid == 0 || !attachment->root || !can_use_home(attachment))))
        route->is_system = TRUE;
    else if (is_root)
        *route = (Route){attachment->uid, attachment->gid, FALSE};
    else if (attachment->uid != geteuid() || !can_use_home(attachment))
        return fail(error,
                    "%s has no home in which you can run an LTTng daemon. Start it with LTTNG_HOME "
                    "set to a directory of yours, or run cvviz as root",
                    attachment->subject);
    return TRUE;
}

/* Another user can read the environment of what we start as that user, so root's is removed. */
static void clear_environment(void)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    clearenv();
    if (path)
        g_setenv("PATH", path, TRUE);
}

gboolean route_take(const Route *route, const Attachment *attachment, const char *scratch,
                    GError **error)
{
    has_changed_user = route->uid != geteuid();
    if (has_changed_user) {
        if (chown(scratch, route->uid, route->gid) < 0 || chown(".", route->uid, route->gid) < 0)
            return fail_errno(error,
                              "cannot lend the markers' directory to user %u, who runs LTTng for "
                              "root (try -o on a local file system)",
                              route->uid);
        if (!caller_become(route->uid, route->gid, NULL, error))
            return FALSE;
        if (attachment)
            clear_environment();
    }
    /* liblttng-ctl would send a member of the group "tracing" to the system's daemon. */
    if (!route->is_system)
        lttng_set_tracing_group("cvviz-no-such-group");
    g_setenv("LTTNG_HOME", attachment && !route->is_system ? attachment->home : scratch, TRUE);
    return TRUE;
}

static void die_with_parent(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/*
 * Through a process's link, the daemon reaches a directory whose parents it may not search. Our own
 * link is closed to it once we have changed user, as the kernel then marks us not dumpable. So we
 * start a sleep process in the directory, and give the daemon its link.
 */
static char *hold_directory(GError **error)
{
    const char *argv[] = {"sleep", "2147483647", NULL};
    return g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                         die_with_parent, NULL, &holder, error)
               ? g_strdup_printf("/proc/%d/cwd", holder)
               : NULL;
}

char *route_reach_daemon(const Attachment *attachment, const char *scratch, GError **error)
{
    if (!attachment)
        return lttng_daemon_start(".", scratch, error) ? g_strdup("/proc/self/cwd") : NULL;
    if (!lttng_daemon_is_alive() && !lttng_daemon_start("/", scratch, error))
        return NULL;
    return has_changed_user ? hold_directory(error) : g_get_current_dir();
}

void route_release_directory(void)
{
    if (holder > 0 && kill(holder, SIGKILL) == 0)
        waitpid(holder, NULL, 0);
}

/* Any user can hold this lock for ever, so after LOCK_TIME we go on without it. */
int route_lock(void)
{
    int fd = open(SHARED_MEMORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    gint64 deadline = clock_now() + LOCK_TIME;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && clock_now() < deadline)
        g_usleep(10000);
    return fd;
}
