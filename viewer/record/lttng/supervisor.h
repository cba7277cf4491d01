/*
 * The keeper is a child process that owns the LTTng session, and the daemon if it started one.
 *
 * It is a process of its own for two reasons. A root daemon ignores LTTNG_HOME and there can be
 * only one, so for root the daemon and its client must run under another user. And if the recorder
 * is killed, the keeper still saves the markers, ends the session and removes its files. If the
 * keeper is killed, the recorder starts another for that.
 */
#pragma once

#include <glib.h>

#define KEEPER_NO_MARKERS "There are no markers: "

typedef struct Keeper Keeper;

enum { KEEPER_LAUNCH = 0, KEEPER_ATTACH_ALL = -1 };

typedef struct {
    const char *directory; /* absolute. It exists, and gets the markers. */
    guint64 buffer_size;   /* on each CPU, or 0 for a default that fits; unused with a ring */

    /*
     * If not 0, only the latest markers are kept, in about so many bytes of memory for all CPUs
     * together. `directory` stays empty until the end, and then gets a last snapshot.
     */
    guint64 ring_size;
    gboolean watch_alerts;

    /* KEEPER_LAUNCH, a running process with those below it, or all that this user may trace. */
    GPid attach_to;
} KeeperOptions;

/*
 * Forks it, and returns at once. Call this before any thread exists.
 *
 * A failure of the second call, or of either when attaching, means only that there are no markers.
 * The message is then whole sentences for the user, and the caller frees the keeper and goes on.
 * Once a launch's keeper is ready, the buffers have their memory.
 */
Keeper *keeper_start(const KeeperOptions *options, GError **error);
gboolean keeper_wait_until_ready(Keeper *keeper, GError **error);

/* A launched program is recorded only with this as LTTNG_HOME. */
const char *keeper_home(const Keeper *keeper);

/* With `watch_alerts`, whether there has been one since the last call. It does not wait. */
gboolean keeper_take_alert(Keeper *keeper);

/* The same, but it waits for the keeper to look. No snapshot may be under way. */
gboolean keeper_take_last_alert(Keeper *keeper);

/*
 * Asks for the ring's markers up to now, and returns at once. `directory` exists and is empty. The
 * ring keeps them too. Collect each snapshot before asking for the next, and before keeper_stop().
 */
gboolean keeper_ask_for_snapshot(Keeper *keeper, const char *directory, GError **error);

/* Poll it only while a snapshot is under way. Once it is readable, collecting does not wait. */
int keeper_snapshot_fd(const Keeper *keeper);

typedef struct {
    gint64
        complete_since; /* by clock_now(): some older markers were overwritten. 0 if none were. */
    guint64 discarded;  /* by full buffers, in a recording without a ring */
} KeeperResult;

/* Adds a sentence to `warnings` for whatever else is missing. */
gboolean keeper_collect_snapshot(Keeper *keeper, KeeperResult *result, GPtrArray *warnings,
                                 GError **error);

/* Asks it to stop the session, and returns at once. */
void keeper_stop(Keeper *keeper);

/* Adds a sentence to `warnings` for each reason why markers may be missing. */
void keeper_wait_until_saved(Keeper *keeper, KeeperResult *result, GPtrArray *warnings);

/* Returns once its files and its daemon have gone, unless others now have sessions on that. */
void keeper_free(Keeper *keeper);
