/* A selection as a file for another tool (docs/reference/exports.md). */
#pragma once

#include <stdio.h>

#include "viewer/analysis/selection.h"

/* One of the two ways to write is set. */
typedef struct {
    const char *name;
    void (*write_stream)(FILE *out, const Selection *selection);
    gboolean (*write_file)(const char *path, const Selection *selection, GError **error);
    gboolean (*check)(const Selection *selection, GError **error); /* may be NULL */
} ExportFormat;

/* A regular file is written whole or not at all. "-" is standard output. */
gboolean export_write(const ExportFormat *format, const Selection *selection, const char *path,
                      GError **error);

void export_svg(FILE *out, const Selection *selection);
void export_chrome(FILE *out, const Selection *selection);
void export_folded(FILE *out, const Selection *selection);
gboolean export_sqlite(const char *path, const Selection *selection, GError **error);
