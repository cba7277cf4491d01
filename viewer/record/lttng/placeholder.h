/*
 * A process that joins a launch's daemon before the program does, and exits.
 *
 * LTTng allocates a user's buffers when that user's first process joins, and keeps them for the
 * session. If there is no room or no descriptor for them then, it tells nobody.
 */
#pragma once

#include <glib.h>

typedef struct {
    GPid pid;
    int socket;
} Placeholder;

/* Forks it, to wait. Call this as the program's user. `home` will be the daemon's LTTNG_HOME. */
gboolean placeholder_start(Placeholder *placeholder, const char *home, GError **error);

/* Lets it join, and returns once the daemon has finished with it. */
gboolean placeholder_join(const Placeholder *placeholder, GError **error);

/* One that was never started is all zero. */
void placeholder_clear(Placeholder *placeholder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Placeholder, placeholder_clear)
