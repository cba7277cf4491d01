/*
 * Which daemon the supervisor process (supervisor.h) uses, and as which user.
 *
 * For a launch it is a private one. For running processes it is the system's if that runs and
 * admits us; else the one in their home, which we start if need be. Root starts the system's for
 * root's own processes, for those without a home, and for --all.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

/*
 * Running processes whose markers are wanted, and where they look for a daemon. They never join a
 * private one: they watch the system's, and the one in the home that they started with.
 */
typedef struct {
    GPid root;     /* 0: any process */
    char *subject; /* for messages */

    /* Of the first of them that has the LTTng module loaded. */
    uid_t uid;
    gid_t gid;
    char *home; /* NULL if we cannot tell, or cannot reach it */
} Attachment;

/* Fails with sentences for the user if none of them can have markers. */
Attachment *attachment_find(GPid root, GError **error);
void attachment_free(Attachment *attachment);

/*
 * The gint32 ids of `root` and those below it. The daemon takes a process's id from its socket, so
 * it knows one in a container by our id too, and not by the process's own.
 */
GArray *attachment_list_pids(const Attachment *attachment);

typedef struct {
    uid_t uid;
    gid_t gid;
    gboolean is_system;
} Route;

/* `attachment` is NULL for a launch, whose home is `scratch`. */
gboolean route_choose(const Attachment *attachment, const char *scratch, Route *route,
                      GError **error);

/*
 * Becomes the user, lends them the current directory and `scratch`, and points liblttng-ctl at the
 * daemon.
 */
gboolean route_take(const Route *route, const Attachment *attachment, const char *scratch,
                    GError **error);

/* Starts the daemon unless it runs. Gives the path by which it reaches the current directory. */
char *route_reach_daemon(const Attachment *attachment, const char *scratch, GError **error);
void route_release_directory(void);

/* A daemon in a shared place is started, joined and stopped under this lock. Close it to unlock. */
int route_lock(void);
