/* Runs the babeltrace2 graph that merges traces into an index: ctf.fs, utils.muxer, our sink. */
#pragma once

#include <signal.h>

#include "staging.h"

typedef struct {
    const char *plugin_path;
    const char *index_path;
    const char *fingerprint;
    const GPtrArray *warnings; /* to be kept in the index */
    const volatile sig_atomic_t *interrupted;
} GraphOptions;

gboolean graph_run(const GArray *staged_traces, const GraphOptions *options, GError **error);
