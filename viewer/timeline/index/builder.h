/* Builds an index from events: runs the merge, and writes what it gives. */
#pragma once

#include "viewer/read/event.h"

typedef struct Builder Builder;

Builder *builder_new(const char *index_path, GError **error);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

void builder_add(Builder *builder, const Event *event);
gint64 builder_now(const Builder *builder);
void builder_add_warning(Builder *builder, const char *text);
gboolean builder_finish(Builder *builder, const char *fingerprint, GError **error);
