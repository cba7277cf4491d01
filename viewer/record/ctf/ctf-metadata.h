/* The TSDL that describes kernel/. */
#pragma once

#include <glib.h>

/* `clock_offset` is the time from the Unix epoch to CLOCK_MONOTONIC's zero, in nanoseconds. */
gboolean ctf_metadata_save(const char *trace, const char *uuid, gint64 clock_offset,
                           GError **error);

/* The clock offset of the first LTTng trace below `directory`. Returns FALSE if there is none. */
gboolean ctf_metadata_find_offset(const char *directory, gint64 *clock_offset);
