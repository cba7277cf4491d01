/*
 * read/files: checks a recording's files before either reader decodes their events.
 *
 * trace-files.c lists a trace's streams and compares them with the manifest. metadata.c (TSDL) and
 * metadata-json.c (CTF 2) keep the whole declarations of the metadata, and find where a packet's
 * header has its size, times and CPU. packets.c reads those headers. coverage.c finds the times for
 * which a CPU has no scheduler events.
 *
 * - Any byte may be damaged, and any file cut short or missing. What is left out gets a warning.
 * - Time without scheduler events becomes a loss, so that no thread's state is assumed for it.
 * - The cost grows with the number of packets, and not of events.
 */
#pragma once

#include "metadata.h"
#include "viewer/format/manifest.h"
#include "viewer/read/direct/stream-file.h"

/* How far the files of a running recording have been read, so that no reading walks them again. */
typedef struct {
    GHashTable *offsets;  /* by file name */
    gint64 wanted_from;   /* on the raw clock. It never goes back. */
    gint64 written_until; /* a reading sets it: about when the recorder last wrote its packets */
} Bookmarks;

typedef struct {
    const char *recording;
    GPtrArray *warnings;
    Manifest *manifest;   /* NULL if there is none, or it is damaged */
    Bookmarks *bookmarks; /* NULL to read everything */
} TraceFiles;

/* Both arguments must outlive the result. */
TraceFiles trace_files_open(const char *recording, GPtrArray *warnings);
void trace_files_clear(TraceFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceFiles, trace_files_clear)

/* A path below the recording, as the user knows it. */
const char *trace_files_show(const TraceFiles *files, const char *path);

/* `*metadata` stays NULL, with a warning, for a trace of which nothing is usable. */
gboolean trace_files_load_metadata(const TraceFiles *files, const char *trace, Metadata **metadata,
                                   GError **error);

/* The sorted paths of a trace's stream files. */
GPtrArray *trace_files_list_streams(const char *trace);

/* Whether it is the kernel trace that cvviz record wrote. */
gboolean trace_files_is_recorders(const TraceFiles *files, const char *trace,
                                  const Metadata *metadata);

/*
 * A trace's StreamFiles, for the direct reader. Where the manifest or damage shows that a part of
 * one has gone, reading it gives a loss.
 */
GPtrArray *trace_files_open_streams(const TraceFiles *files, const char *trace,
                                    const TraceLayout *layout, GError **error);

/* The error for a recording in which no trace was usable. */
gboolean trace_files_fail_as_empty(const TraceFiles *files, GError **error);
