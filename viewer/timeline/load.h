#pragma once

#include "timeline.h"
#include "viewer/read/babeltrace/graph.h"

typedef enum {
    READER_ANY, /* the direct one, if it knows the layout of every trace */
    READER_BABELTRACE,
    READER_DIRECT,
} ReaderChoice;

typedef struct {
    const char *plugin_path;
    gboolean use_cache;
    ReaderChoice reader;
    Progress *progress;       /* may be NULL */
    gboolean handles_signals; /* Ctrl-C stops the merge, and then the process */
} LoadOptions;

/* The timeline of the traces below `recording`, an absolute path: cached, or merged now. */
Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error);
