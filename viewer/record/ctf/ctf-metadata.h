/* Metadata files: it writes the TSDL that describes kernel/, and loads that of LTTng's traces. */
#pragma once

#include <glib.h>

/* `clock_offset` is the time from the Unix epoch to CLOCK_MONOTONIC's zero, in nanoseconds. */
gboolean ctf_metadata_save(const char *trace, const char *uuid, gint64 clock_offset,
                           GError **error);

/* The text of the metadata in the directory `trace`, in packets or not; or NULL. Free it. */
char *ctf_metadata_load(const char *trace);

/* The clock offset of the first LTTng trace below `directory`. Returns FALSE if there is none. */
gboolean ctf_metadata_find_offset(const char *directory, gint64 *clock_offset);
