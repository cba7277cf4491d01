#pragma once

#include "timeline.h"

typedef struct {
    const char *plugin_path;
    gboolean use_cache;
} LoadOptions;

/* The timeline of the traces below `recording`, an absolute path: cached, or merged by the plugin.
 */
Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error);
