/* What cvviz says to its user. */
#pragma once

#include "viewer/output/output.h"

/* One line on standard error, safe whatever text it quotes. */
void console_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says what went wrong, and returns 2 for bad usage, otherwise 1. */
int console_fail(const GError *error);

/* The selection's warnings, on standard error. */
void console_warn(const Selection *selection);

/* Writes to standard output. CSV has no place for warnings, so they go to standard error. */
gboolean console_print(OutputFormat format, const Document *document, GError **error);
