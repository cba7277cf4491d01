/*
 * timeline/index: runs the merge, stores its output as an index file, and caches that file.
 *
 * builder.c takes the events. The merge's records wait in scratch files (spill.c) until their
 * numbers are known, and columns.c then sorts them into the sections of the file (index-file.c).
 * cache.c keeps one index for each recording in the user's cache directory.
 *
 * - Records beyond a fixed amount wait on disk, and not in memory.
 * - An index gets its name by a rename, once it is whole, so commands need no lock.
 * - A cached index is used only if the recording's files, the reader, and the build ids of cvviz
 *   and the plugin are as they were. Otherwise, or if it is damaged, it is made again.
 */
#pragma once

#include "viewer/read/event.h"

typedef struct Builder Builder;

Builder *builder_new(const char *index_path, GError **error);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

void builder_add(Builder *builder, const Event *event);
gint64 builder_now(const Builder *builder);

/* Before the first event of a part of a recording, which begins `begin` after the raw time
 * `origin`. */
void builder_set_begin(Builder *builder, gint64 origin, gint64 begin);
void builder_add_warning(Builder *builder, const char *text);
gboolean builder_finish(Builder *builder, const char *fingerprint, GError **error);
