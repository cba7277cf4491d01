/* A diff for the terminal: by section, and without the small changes. */
#pragma once

#include "output.h"

/* An OutputFormat for the table of diff_table(). */
void output_diff_text(FILE *out, const Document *document);
