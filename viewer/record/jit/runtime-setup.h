/* Has the runtimes of a launched program name their code, through their variables for options. */
#pragma once

#include <glib.h>

#include "viewer/format/runtime.h"

/* All zero where nothing was set up. */
typedef struct {
    const char *options[RUNTIMES]; /* that were added */
    gboolean is_ours[RUNTIMES];    /* the user's own options did not ask for a map */
    gboolean was_told[RUNTIMES];
    void (*say)(const char *text); /* may be NULL */
} RuntimeSetup;

/*
 * Takes the environment and returns it. The user's options follow ours, and so win. Options that
 * use up memory in the end are left out for a recording that `has_no_end`.
 */
GStrv runtime_setup_extend(RuntimeSetup *setup, GStrv environment, char *const *command,
                           gboolean has_no_end);

/* Once for each runtime that runs: says what was added for it, or what would give its names. */
void runtime_setup_tell(RuntimeSetup *setup, const char *binary, gboolean has_map);

/* Whether the map of a process with these arguments exists only because of the set-up. */
gboolean runtime_setup_caused_map(const RuntimeSetup *setup, Runtime runtime,
                                  char *const *arguments);
