/*
 * A recording's directory in shared memory, for LTTng's buffers and a private daemon's home. The
 * recorder and the supervisor hold a lock in it, so a later recording can tell that both were
 * killed.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock;
} Scratch;

/* It first removes those that were abandoned. */
gboolean scratch_create(Scratch *scratch, GError **error);

/* Removes it. One that was never created is all zero. */
void scratch_clear(Scratch *scratch);

/* A name that no other LTTng session has. */
char *scratch_name_session(const Scratch *scratch, guint number);

/* Whether that is such a name, and its directory has gone. */
gboolean scratch_is_session_abandoned(const char *name);

/* The directory for the buffers of the session with this number. It is removed with the session. */
char *scratch_name_buffers(const Scratch *scratch, guint number);

/* The numbers of the sessions that have buffers in the scratch directory `path`. FALSE if none. */
gboolean scratch_find_sessions(const char *path, guint *oldest, guint *latest);

/*
 * These two are for any directory that root has lent to the user who runs LTTng. They follow no
 * link, so that user cannot make root change or remove a file outside it.
 */

/* Makes all in and below `directory` ours again. */
void shared_directory_take_back(const char *directory);

/* Removes `directory` with all that is in it. */
void shared_directory_remove(const char *directory);
