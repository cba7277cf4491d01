/* Runs at several thread counts for the terminal: their figures, two plots and the verdict. */
#pragma once

#include "output.h"

/* An OutputFormat for the table of speedup_table(). */
void output_scale_text(FILE *out, const Document *document);
