/* Where indexes are kept: in the user's cache, so that reading never changes a recording. */
#pragma once

#include <glib.h>

/* Changes whenever the manifest or a file of the recording's traces does. */
char *cache_fingerprint(const char *recording);

/* The place for the index of `recording`, an absolute path. NULL if there is no usable cache. */
char *cache_index_path(const char *recording);

/* A path of the caller's own beside `index_path`, so that no other command replaces its work. */
char *cache_draft_path(const char *index_path);

/* Puts a draft in its place, if it can, and removes the indexes of recordings that have gone. */
void cache_keep(const char *draft, const char *index_path, const char *recording);
