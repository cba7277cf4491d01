/* The lttng-sessiond that the supervisor talks to: one that it started, or one that was running. */
#pragma once

#include <glib.h>

/* Sets up the deadlines. */
void lttng_daemon_prepare(void);

/*
 * Starts one in `directory`, with $LTTNG_HOME as its home, and waits until it is ready. It dies
 * with this process, and so do its children. Its log goes to `scratch`.
 */
gboolean lttng_daemon_start(const char *directory, const char *scratch, GError **error);

/* Fails with `what`, and the first error in the log of a daemon that we started. */
gboolean lttng_daemon_fail(GError **error, const char *what);

/* liblttng-ctl has no timeouts, so the deadline shuts down the socket that it waits on. */
void lttng_daemon_arm_deadline(void);

/* Returns FALSE if the deadline has passed. After that, deadlines are short. */
gboolean lttng_daemon_disarm_deadline(void);

/* A daemon that does not answer in time counts as alive. */
gboolean lttng_daemon_is_alive(void);

/* Whether we have started one and not stopped it. */
gboolean lttng_daemon_is_ours(void);

/* Returns once the daemon and its children have gone. It stops only one that we started. */
void lttng_daemon_stop(gboolean gracefully);
