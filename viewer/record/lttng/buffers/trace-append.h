/* Carries on an LTTng trace where its consumer left off, or begins one. */
#pragma once

#include <glib.h>

/* The text of the file that the daemon keeps beside the buffers. The caller frees it. */
char *trace_read_metadata(int metadata, GError **error);

/* For a stream that is about to change. Readers do without its index. */
void trace_remove_index(const char *stream_path);

/* Creates the directory `trace` if need be, and gives it the text of the file `metadata`. */
gboolean trace_save_metadata(const char *trace, int metadata, GError **error);

/* The number of the packet that would follow the stream's last whole one. */
guint64 trace_count_packets(const char *stream_path);

/* Whether packets are missing between the stream's last and the first of `packets`. */
gboolean trace_would_skip(const char *stream_path, const GPtrArray *packets);

/*
 * Appends those of `packets` that the stream lacks, in place of a last packet that is cut.
 * `discarded` counts all the events that the stream's buffer has had no room for.
 */
gboolean trace_append(const char *stream_path, const GPtrArray *packets, guint64 discarded,
                      GError **error);
