/*
 * The releases of LTTng whose internals we know: the words of a buffer's file that its description
 * leaves out (lttng-buffer.c). They change without a change of that description's version.
 */
#pragma once

#include <glib.h>

#define LTTNG_KNOWN_VERSIONS "2.13 to 2.15"

typedef struct {
    guint major, minor; /* both 0 if it could not be read */
} LttngVersion;

gboolean lttng_version_is_known(LttngVersion version);

/* Of the tracer that a trace's metadata names. */
LttngVersion lttng_version_in_metadata(const char *text);

/* Asks the daemon at `path`, and fails unless that version is known and can serve this build. */
char *lttng_version_check_daemon(const char *path, GError **error);
