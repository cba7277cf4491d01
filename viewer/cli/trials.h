/* Recording one command at several thread counts, into a folder. */
#pragma once

#include "viewer/record/recorder.h"

#define SWEEP_PLACEHOLDER "{}"

typedef struct {
    const RecorderOptions *options; /* its directory is the folder, or NULL for a numbered one */
    const GArray *counts;           /* of guint, rising */
    gboolean diverts_output;        /* the program's standard output goes to standard error */
} Trials;

/*
 * Stops at the first run that fails or is interrupted. Even then it sets `*folder`, which the
 * caller frees, if anything was recorded. Under plain sudo, it returns as the user who ran that.
 * It forks, so call it before any thread is started.
 */
gboolean trials_record(const Trials *trials, char **folder, GError **error);

/* The recording of the count with this index. The caller frees the path. */
char *trials_directory(const Trials *trials, const char *folder, guint index);
