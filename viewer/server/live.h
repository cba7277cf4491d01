/*
 * A recording that still runs, as a row of numbered updates. Each is a reading of its latest
 * window, which never changes, so that all answers to one page agree. A page asks for the next when
 * it is ready for it, so nothing is read while all pages are paused or closed.
 */
#pragma once

#include "loader.h"

typedef struct Live Live;

Live *live_new(const char *path, gboolean is_ring, const OpenOptions *options);
void live_free(Live *live);

/* Makes a reading that is under way fail soon. */
void live_interrupt(Live *live);

/* Reads the window again, unless that was just done. Writes "update", null once the recorder has
 * ended, and "problem". */
void live_advance(Live *live, Json *json);

/* A new reference; or NULL, for one that has been dropped. The few that were used last are kept. */
Loader *live_find(Live *live, gint64 number, GError **error);
