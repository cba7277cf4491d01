/* Carries on a stream of an LTTng trace where its consumer left off, or begins one. */
#pragma once

#include <glib.h>

/*
 * Appends those of `packets` that the stream lacks, in place of a last packet that is cut. Gives
 * the trace the text of the file `metadata`, which declares all that its own does.
 */
gboolean trace_append(const char *stream_path, const GPtrArray *packets, int metadata,
                      GError **error);
