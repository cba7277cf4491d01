/*
 * The table that a Go binary keeps for its own tracebacks, from Go 1.18 on. It has names, lines,
 * inlined calls and frame sizes, and stripping leaves it. It never changes, so threads may share
 * it.
 */
#pragma once

#include "binary.h"
#include "frame-rule.h"
#include "symbol-table.h"

/* NULL for any other binary. The table borrows `binary`. */
GoTable *go_table_new(const Binary *binary);
void go_table_free(GoTable *table);

/* These take NULL for `table`. Each fails for an address that is not in Go's code. */
gboolean go_table_find_rule(const GoTable *table, guint64 address, FrameRule *rule);

void go_table_add_functions(const GoTable *table, SymbolTable *symbols);

/* As source_lines_find(), or NULL. */
GArray *go_table_find_frames(const GoTable *table, guint64 address);
