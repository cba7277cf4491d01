/* A table as text, CSV or JSON. Text from a recording stays text in all three. */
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

/* The selection's and the table's. The texts are borrowed. */
GPtrArray *output_warnings(const Document *document);

/* As the text of a table ends with them. */
void output_text_warnings(FILE *out, const Document *document);

/* `name` NULL is text. */
OutputFormat output_find_format(const char *name, GError **error);

/* Valid UTF-8 with control characters spelled out, so that it cannot drive a terminal. */
char *output_escape(const char *text);
