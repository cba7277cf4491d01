/* A private lttng-sessiond. Only the keeper process (keeper.h) uses this. */
#pragma once

#include <glib.h>

/* Starts it in the current directory, with $LTTNG_HOME as its home, and waits until it is ready. */
gboolean lttng_daemon_start(const char *home, GError **error);

/*
 * Kills the daemon unless disarmed in time. liblttng-ctl has no timeouts, but a call that waits for
 * a dead daemon returns.
 */
void lttng_daemon_arm_deadline(void);

/* Returns FALSE if the deadline has killed the daemon. */
gboolean lttng_daemon_disarm_deadline(void);

/* Returns once the daemon and its children have gone. */
void lttng_daemon_stop(gboolean gracefully);
