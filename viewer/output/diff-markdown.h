/* A diff as a short comment for a pull request. */
#pragma once

#include "output.h"

/* An OutputFormat for the table of diff_table(). */
void output_diff_markdown(FILE *out, const Document *document);
