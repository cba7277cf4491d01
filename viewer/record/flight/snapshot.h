/*
 * Saves a ring as a recording of its own, in steps that never wait, so that the recorder goes on
 * draining the kernel's buffers. The files are copied by a thread.
 */
#pragma once

#include "chunks.h"
#include "viewer/format/manifest.h"
#include "viewer/format/provider-file.h"
#include "viewer/record/destination.h"
#include "viewer/record/lttng/supervisor.h"
#include "viewer/record/stacks/catalog.h"

/* The running recording. All of it is borrowed. */
typedef struct {
    const Destination *destination;
    Manifest *manifest;
    const Providers *providers; /* this and the next two may be NULL */
    Supervisor *supervisor;
    Catalog *catalog;
    CtfWriter *writer;
    Chunks *chunks;

    /* Writes what ends a recording, brings the manifest up to date, and returns the end's time. */
    gint64 (*write_ending)(void *recorder, CtfStream *stream);
    void (*add_warnings)(void *recorder, GPtrArray *warnings); /* may be NULL */
    void *recorder;
} SnapshotSource;

typedef struct Snapshot Snapshot;

/* It ends now. `wanted` NULL is the next DIR-snapshot-N. `cause` is for Manifest.snapshot. */
Snapshot *snapshot_begin(const SnapshotSource *source, const char *wanted, const char *cause,
                         GError **error);

/* Returns TRUE once it is done. The kernel's events have been written up to `drained`. */
gboolean snapshot_advance(Snapshot *snapshot, gint64 drained);

/* While it does, no chunk may be dropped. */
gboolean snapshot_needs_chunks(const Snapshot *snapshot);

/*
 * Frees one that is done. Returns its directory, and adds its warnings. After a failure nothing is
 * left of it.
 */
char *snapshot_end(Snapshot *snapshot, GPtrArray *warnings, GError **error);
