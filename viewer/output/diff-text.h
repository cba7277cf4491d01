/* A diff for the terminal: by section, and without the small changes. */
#pragma once

#include "output.h"

/* An OutputFormat for the table of diff_table(). */
void output_diff_text(FILE *out, const Document *document);

/* Parts of a row, which the caller frees. `plus` goes before a time above zero. */
char *diff_format_time(Cell cell, const char *plus);
char *diff_format_percent(const Cell *cells);
char *diff_format_interval(const Cell *cells);

/* Whether a side has several runs. */
gboolean diff_has_intervals(const Table *table);
