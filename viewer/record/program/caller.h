/* Whose rights the recorder has. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Whether we are root because another user ran sudo. */
gboolean caller_used_sudo(void);

/* Becomes that user for good, and returns their name. */
char *caller_leave_sudo(GError **error);

/* Takes the ids for good, with the groups of the user `name`, or with none if it is NULL. */
gboolean caller_become(uid_t uid, gid_t gid, const char *name, GError **error);

/* Whether `path` is a directory to the user who called us, through sudo or not. */
gboolean caller_sees_directory(const char *path);
