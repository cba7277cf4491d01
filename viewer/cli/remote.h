/* What status, snapshot and stop share: finding a recorder, and asking it. */
#pragma once

#include <glib.h>

/* Parses `[DIR]` and `entries`. `*directory` borrows from `argv`, and is NULL if none was named. */
gboolean remote_parse(int argc, char **argv, const char *help, const GOptionEntry *entries,
                      const char **directory, GError **error);

/* The status replies of the recording in `directory`, or for NULL of all this user's recorders. */
GPtrArray *remote_list(const char *directory, GPtrArray *warnings, GError **error);

/*
 * Asks the recorder of `directory`, or for NULL the only one. `output` may be NULL. If it has gone,
 * the reply is what the manifest tells, and `*has_answered` is FALSE.
 */
GVariant *remote_ask(const char *directory, const char *verb, const char *output,
                     gboolean *has_answered, GError **error);

/* For LoadOptions.copy_ring. The copy does not count as one of the ring's snapshots. */
gboolean remote_copy_ring(const char *ring, const char *directory, GError **error);

/* A text of a reply, or NULL. */
const char *remote_text(GVariant *reply, const char *key);

/* Says a reply's warnings and failure, prints its directory, and returns the exit status. */
int remote_conclude(GVariant *reply);
