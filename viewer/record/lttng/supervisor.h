/*
 * record/lttng: records the markers with LTTng. The recorder controls it through this header.
 *
 * The supervisor is a child process that owns the LTTng session, and the daemon if it started one.
 * It is a process of its own for two reasons. A root daemon ignores LTTNG_HOME and there can be
 * only one, so for root the daemon and its client must run under another user. And if the recorder
 * is killed, the supervisor still saves the markers, ends the session and removes its files. If the
 * supervisor is killed, the recorder starts another for that.
 *
 * It chooses a daemon (route.h), starts it if need be (daemon.h), and keeps a session going
 * (marker-feed.h). Every call to the daemon has a deadline. The buffers are files in a directory
 * of /dev/shm (scratch.h), and take up to 8 MiB a CPU for each user by default (shared-memory.h).
 */
#pragma once

#include <glib.h>

#define SUPERVISOR_NO_MARKERS "There are no markers: "

typedef struct Supervisor Supervisor;

enum { SUPERVISOR_LAUNCH = 0, SUPERVISOR_ATTACH_ALL = -1 };

typedef struct {
    const char *directory; /* absolute. It exists, and gets the markers. */
    guint64 buffer_size;   /* on each CPU, or 0 for a default that fits; unused with a ring */

    /*
     * If not 0, only the latest markers are kept, in about so many bytes of memory for all CPUs
     * together. `directory` stays empty until the end, and then gets a last snapshot.
     */
    guint64 ring_size;
    gboolean watch_alerts;

    /* SUPERVISOR_LAUNCH, a running process with those below it, or all that this user may trace. */
    GPid attach_to;
} SupervisorOptions;

/*
 * Forks it, and returns at once. Call this before any thread exists.
 *
 * A failure of the second call, or of either when attaching, means only that there are no markers.
 * The message is then whole sentences for the user, and the caller frees the supervisor and goes
 * on. Once a launch's supervisor is ready, the buffers have their memory.
 */
Supervisor *supervisor_start(const SupervisorOptions *options, GError **error);
gboolean supervisor_wait_until_ready(Supervisor *supervisor, GError **error);

/* A launched program is recorded only with this as LTTNG_HOME. */
const char *supervisor_home(const Supervisor *supervisor);

/* In an attach, has the session take in new processes now. It does not wait. */
void supervisor_announce_child(Supervisor *supervisor);

/* With `watch_alerts`, whether there has been one since the last call. It does not wait. */
gboolean supervisor_take_alert(Supervisor *supervisor);

/* The same, but it waits for the supervisor to look. No snapshot may be under way. */
gboolean supervisor_take_last_alert(Supervisor *supervisor);

/*
 * Asks for the ring's markers up to now, and returns at once. `directory` exists and is empty. The
 * ring keeps them too. Collect each snapshot before asking for the next, and before
 * supervisor_stop().
 */
gboolean supervisor_ask_for_snapshot(Supervisor *supervisor, const char *directory, GError **error);

/* Poll it only while a snapshot is under way. Once it is readable, collecting does not wait. */
int supervisor_snapshot_fd(const Supervisor *supervisor);

typedef struct {
    gint64 complete_since; /* by clock_now(): older markers were overwritten. 0 if none were. */
    guint64 discarded;     /* by full buffers, in a recording without a ring */
} SupervisorResult;

/* Adds a sentence to `warnings` for whatever else is missing. */
gboolean supervisor_collect_snapshot(Supervisor *supervisor, SupervisorResult *result,
                                     GPtrArray *warnings, GError **error);

/* Asks it to stop the session, and returns at once. */
void supervisor_stop(Supervisor *supervisor);

/* Adds a sentence to `warnings` for each reason why markers may be missing. */
void supervisor_wait_until_saved(Supervisor *supervisor, SupervisorResult *result,
                                 GPtrArray *warnings);

/* Returns once its files and its daemon have gone, unless others now have sessions on that. */
void supervisor_free(Supervisor *supervisor);
