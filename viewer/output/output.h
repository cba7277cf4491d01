/*
 * output: writes a Table as text, CSV or JSON. exports/ writes a whole Selection for other tools.
 *
 * A format works out no figure: it prints the table's cells, row by row, and holds no row in
 * memory. Text makes two passes, the first for the columns' widths. A format stops early if the
 * stream fails or the selection is cancelled, and the caller checks for both afterwards.
 *
 * Names and texts come from the recorded program, and may hold any bytes. Every format escapes
 * them, so that they cannot control a terminal, run as a spreadsheet's formula, or break the JSON.
 */
#pragma once

#include <stdio.h>

#include "viewer/analysis/selection.h"
#include "viewer/analysis/tables/table.h"

typedef struct {
    const char *report;
    const Selection *selection; /* NULL for a table that is not of a recording */
    const Table *table;
} Document;

typedef void (*OutputFormat)(FILE *out, const Document *document);

void output_text(FILE *out, const Document *document);
void output_csv(FILE *out, const Document *document);
void output_json(FILE *out, const Document *document);

/* Whether to go on to `row`: the table has it, and the output is still wanted. */
gboolean output_wants_row(FILE *out, const Document *document, gsize row);

/* The selection's warnings and the table's caveat. The texts are borrowed. */
GPtrArray *output_warnings(const Document *document);

/* Writes the warnings as they appear below a table in the terminal. */
void output_text_warnings(FILE *out, const Document *document);

/* `name` NULL is text. */
OutputFormat output_find_format(const char *name, GError **error);

/* Valid UTF-8 with control characters spelled out, so that it cannot drive a terminal. */
char *output_escape(const char *text);
