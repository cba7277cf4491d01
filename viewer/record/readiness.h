/* Tries each thing that a recording needs, and says how to mend what is lacking. */
#pragma once

#include "recorder.h"

typedef enum { VERDICT_OK, VERDICT_LACKING, VERDICT_NOT_TRIED } Verdict;

typedef struct {
    const char *name;
    Verdict verdict;
    char *detail;
    const char *remedy; /* a command, or NULL */
} Check;

/* An array of Check, which frees the details. Of `options` it uses `sudo` and the paths. */
GArray *readiness_check(const RecorderOptions *options);

/* Appends a check that passed with `detail`, or, if there is an `error`, one that failed. */
void readiness_add(GArray *checks, const char *name, const char *detail, const GError *error,
                   const char *remedy);

/* The command that brings back a missing part: the packages' under /usr, or else the build's. */
const char *readiness_reinstall(void);
