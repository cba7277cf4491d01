/* Recording one command several times or at several thread counts, into a folder. */
#pragma once

#include "viewer/record/recorder.h"

#define SWEEP_PLACEHOLDER "{}"

typedef struct {
    const RecorderOptions *options; /* its directory is the folder, or NULL for a numbered one */
    const GArray *counts;           /* of guint, rising; NULL to repeat the command as it is */
    gboolean diverts_output;        /* the program's standard output goes to standard error */
    guint repeats;                  /* without counts */
    int exit_status;                /* set to that of the last run's program */
} Trials;

/*
 * Stops at the first run that fails or is interrupted. Even then it sets `*folder`, which the
 * caller frees, if anything was recorded. Under plain sudo, it returns as the user who ran that.
 * It forks, so call it before any thread is started.
 */
gboolean trials_record(Trials *trials, char **folder, GError **error);

/* The recording of the run with this index. The caller frees the path. */
char *trials_directory(const Trials *trials, const char *folder, guint index);
