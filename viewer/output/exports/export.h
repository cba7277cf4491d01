/*
 * output/exports: writes a Selection as a file for another tool (docs/reference/exports.md). Each
 * format is one function, with a file of its own; SVG has three. The HTML export is in
 * server/offline, because it holds the routes' answers.
 *
 * A regular file is written as a private draft beside its target, and renamed once it is whole
 * (draft.h), so a failure or a signal leaves the old file. The formats know nothing of anonymity:
 * the caller passes a selection that analysis/anonymity.h has already cut. Only an archive, which
 * holds the traces themselves, makes the same cut in those (redacted-trace.h).
 *
 * Chrome's format and SQLite grow with the segments and markers. Folded stacks grow with the
 * distinct stacks, and SVG with the lanes alone.
 */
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

/* These need the selection's `redaction`, and the recording's files. */
gboolean export_archive_check(const Selection *selection, GError **error);
gboolean export_archive(const char *path, const Selection *selection, GError **error);
