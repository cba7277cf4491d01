/* The functions that a JIT has written, by address and by time: it may use an address again. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 address;
    int line;
    const char *file;
} CodeLine;

typedef struct {
    guint64 from, to;
    gint64 earliest, latest; /* it came to be there between these times */
    const char *name;        /* as the runtime wrote it */
    GArray *lines;           /* of CodeLine, by address; or NULL */
} CodeEntry;

typedef struct CodeTable CodeTable;

CodeTable *code_table_new(void);
void code_table_free(CodeTable *table);

/* A copy that lasts as long as the table. */
const char *code_table_keep_text(CodeTable *table, const char *text);

/* Copies the name, and takes the lines. Past its limits on size and count, an entry is left out. */
void code_table_add(CodeTable *table, CodeEntry entry);

/*
 * The entry that was at `address` for all of the time from `from` to `to`. Where none is known to
 * be that old, it is the first that came later. Sets `is_ambiguous`, and gives NULL, if it could be
 * any of several functions.
 */
const CodeEntry *code_table_find(const CodeTable *table, guint64 address, gint64 from, gint64 to,
                                 gboolean *is_ambiguous);
