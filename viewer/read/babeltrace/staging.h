/*
 * A checked stand-in for a recording's traces, which babeltrace2 reads in their place: links to
 * whole streams, and copies of the others, with their headers mended and up to their last whole
 * packet. The recording is only read.
 */
#pragma once

#include "viewer/read/files/coverage.h"

typedef struct {
    char *path;
    char *cut_name;     /* the trace as the user knows it, if its metadata was cut */
    gint64 clock_shift; /* added to its clock's offset, this gives the first trace's */
} StagedTrace;

/*
 * Fills `scratch` and `coverage`, and adds a sentence to `warnings` for each part that is left out.
 */
GArray *staging_prepare(const char *recording, const char *scratch, Coverage *coverage,
                        GPtrArray *warnings, GError **error);

/*
 * Leaves out the traces with cut metadata, whose events may lack a declaration. Returns whether
 * there were any.
 */
gboolean staging_drop_cut(GArray *traces, GPtrArray *warnings);
