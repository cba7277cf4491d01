/* For the tests and fuzz targets that read a recording from files. */
#pragma once

#include "viewer/analysis/recording.h"

/* A directory that is removed at the exit. The cache of indexes is elsewhere in the same tree. */
const char *reading_directory(void);

void reading_write(const char *path, const void *data, gsize size);

/* With the direct reader. NULL if it is refused, which must come with a message. */
Recording *reading_open_directly(gboolean use_cache);

/* Every report as JSON, and what the page draws. Aborts if the timeline breaks its invariants. */
char *reading_query(const Recording *recording);
