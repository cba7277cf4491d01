#pragma once

#include "timeline.h"
#include "viewer/read/graph.h"

typedef struct {
    const char *plugin_path;
    gboolean use_cache;
    Progress *progress; /* NULL: Ctrl-C stops the merge, and then the process */
} LoadOptions;

/* The timeline of the traces below `recording`, an absolute path: cached, or merged by the plugin.
 */
Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error);
