/* Where indexes are kept: in the user's cache, so that reading never changes a recording. */
#pragma once

#include <glib.h>

/* Changes whenever a file of the recording's traces does. */
char *cache_fingerprint(const char *recording);

/* The place for the index of `recording`, an absolute path. NULL if there is no usable cache. */
char *cache_index_path(const char *recording);

/* Notes whose index that is, and removes the indexes of recordings that have gone. */
void cache_register(const char *index_path, const char *recording);
