/*
 * The keeper is a child process that owns the private LTTng daemon and its session.
 *
 * It is a process of its own for two reasons. A root daemon ignores LTTNG_HOME and there can be
 * only one, so for root the daemon and its client must run under another user. And if the recorder
 * is killed, the keeper still saves the markers, stops the daemon and removes its files.
 */
#pragma once

#include <glib.h>

typedef struct Keeper Keeper;

/* Forks it, and returns at once. Call this before any thread exists. */
Keeper *keeper_start(const char *markers_directory, gsize buffer_size, GError **error);
gboolean keeper_wait_until_ready(Keeper *keeper, GError **error);

GPid keeper_pid(const Keeper *keeper);

/* Only programs with this as LTTNG_HOME are recorded. */
const char *keeper_home(const Keeper *keeper);

/* Asks it to stop the session, and returns at once. */
void keeper_stop(Keeper *keeper);

/* Returns FALSE if some markers may not have been saved. */
gboolean keeper_wait_until_saved(Keeper *keeper, guint64 *discarded, GError **error);

/* Returns once the daemon and its files have gone. */
void keeper_free(Keeper *keeper);
