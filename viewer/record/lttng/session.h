/* An LTTng session that takes the markers. Only the supervisor process (supervisor.h) uses this. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    const char *output;  /* as the daemon can reach it; NULL for a ring, which overwrites */
    const char *buffers; /* the directory for their files */
    gsize buffer_size;   /* on each CPU */
    gboolean watch_alerts;
    const GArray *pids; /* the gint32 ids of the only processes to record, or NULL */
    gboolean only_own_user;
} SessionOptions;

/*
 * Whether the consumer writes the metadata while the session runs. Since 2.14 the metadata's
 * channel cannot be given a timer: the request fails, and 2.15 then deadlocks when a program joins.
 */
gboolean lttng_flushes_metadata(void);

/* Creates and starts it. The programs get their buffers, but it takes no marker yet. */
gboolean lttng_markers_prepare(const SessionOptions *options, GError **error);
gboolean lttng_markers_enable(const char *session, gboolean watch_alerts, GError **error);

gboolean lttng_markers_add_process(const char *session, gint32 pid, GError **error);
gboolean lttng_markers_remove_process(const char *session, gint32 pid, GError **error);

gboolean lttng_markers_stop(const char *session, GError **error);

/* Waits until the consumer has written what it can to `directory`. Adds what was discarded. */
gboolean lttng_markers_drain(const char *session, const char *directory, guint64 *discarded,
                             GError **error);

/* It does not wait for the daemon to finish. */
gboolean lttng_markers_destroy(const char *session, GError **error);

/* Destroys each session whose name is chosen. */
void lttng_destroy_sessions_if(gboolean (*is_chosen)(const char *name));

/* How many sessions of anyone's the daemon shows us, or -1 if it does not answer. */
int lttng_count_sessions(void);
