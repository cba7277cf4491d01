/* What cvviz says to its user. */
#pragma once

#include "viewer/output/output.h"
#include "viewer/read/babeltrace/graph.h"

/* One line on standard error, safe whatever text it quotes. */
void console_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says what went wrong, and returns 2 for bad usage, otherwise 1. */
int console_fail(const GError *error);

/* The selection's warnings, on standard error. */
void console_warn(const Selection *selection);

/* Writes to standard output. CSV has no place for warnings, so they go to standard error. */
gboolean console_print(OutputFormat format, const Document *document, GError **error);

/* The progress bar is one line on standard error, if that is a terminal, after a second of work. */

/* Shows how far a reading is; with NULL, only that work goes on. `progress` must stay valid. */
void progress_bar_show(const Progress *progress);

/* Erases it. It need not be shown. */
void progress_bar_hide(void);

/* Before a write to standard output: hides it, unless that goes to a file. */
void progress_bar_make_way(void);
