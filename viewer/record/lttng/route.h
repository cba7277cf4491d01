/*
 * Which daemon the supervisor process (supervisor.h) uses, and as which user.
 *
 * For a launch it is a private one. For running processes it is the system's if that runs and
 * admits us; else the one in their home, which we start if need be. Root starts the system's for
 * root's own processes, for those without a home, and for all at once.
 */
#pragma once

#include "attachment.h"

typedef struct {
    uid_t uid;
    gid_t gid;
    gboolean is_system;
} Route;

/* `attachment` is NULL for a launch, whose home is `scratch`. */
gboolean route_choose(const Attachment *attachment, const char *scratch, Route *route,
                      GError **error);

/* Becomes the user, lends them the current directory and `scratch`, and aims liblttng-ctl. */
gboolean route_take(const Route *route, const Attachment *attachment, const char *scratch,
                    GError **error);

/* Starts the daemon unless it runs. Gives the path by which it reaches the current directory. */
char *route_reach_daemon(const Attachment *attachment, const char *scratch, GError **error);
void route_release_directory(void);

/* A daemon in a shared place is started, joined and stopped under this lock. Close it to unlock. */
int route_lock(void);
