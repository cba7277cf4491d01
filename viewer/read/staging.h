/*
 * A checked stand-in for a recording's traces, which babeltrace2 reads in their place: links to
 * whole streams, and copies of cut ones up to their last whole packet. The recording is only read.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    gint64 clock_shift; /* added to its clock's offset, this gives the first trace's */
} StagedTrace;

/* Fills `scratch`, and adds a sentence to `warnings` for each part that is left out. */
GArray *staging_prepare(const char *recording, const char *scratch, GPtrArray *warnings,
                        GError **error);
