#include "route.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"
#include "shared-memory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/program/caller.h"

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
    /* No daemon has its home there, so only the system's can answer. */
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

/* What we start under another user is open to that user, so it gets nothing of root's. */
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
 * link is closed to it once we have changed user, so a process that has nothing to hide stands in.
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

/* Anyone can hold it, so we go on without it in the end. */
int route_lock(void)
{
    int fd = open(SHARED_MEMORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    gint64 deadline = clock_now() + LOCK_TIME;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && clock_now() < deadline)
        g_usleep(10000);
    return fd;
}
