/* Where indexes are kept: in the user's cache, so that reading never changes a recording. */
#pragma once

#include <glib.h>

/* The most bytes that the indexes take together, unless the newest alone is larger. */
#define CACHE_LIMIT (G_GINT64_CONSTANT(4) << 30)

/*
 * Changes whenever the manifest or a file of the recording's traces does, and with the build id of
 * either binary that holds the merge: this program and the plugin. `plugin_path` may be NULL.
 */
char *cache_fingerprint(const char *recording, const char *plugin_path);

/*
 * The place for the index of `recording`, an absolute path. NULL if there is no usable cache.
 * An index that is there counts as used now.
 */
char *cache_index_path(const char *recording);

/* A path of the caller's own beside `index_path`, so that no other command replaces its work. */
char *cache_draft_path(const char *index_path);

/*
 * Puts a draft in its place, if it can. Removes the indexes of recordings that have gone, and then
 * the least recently used ones that exceed CACHE_LIMIT.
 */
void cache_keep(const char *draft, const char *index_path, const char *recording);
