/* The LTTng session that takes the markers. Only the keeper process (keeper.h) uses this. */
#pragma once

#include <glib.h>

/* The trace goes to the daemon's working directory. `buffer_size` is for each CPU. */
gboolean lttng_markers_start(const char *home, gsize buffer_size, GError **error);

/* Stops it, and waits until all is on disk. Counts the markers that full buffers discarded. */
gboolean lttng_markers_stop(guint64 *discarded, GError **error);
