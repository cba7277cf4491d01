/*
 * The sections of the index that grow with the number of events. The merge's output goes to scratch
 * files as it comes, and at the end from there to its place, so its memory has a bound.
 */
#pragma once

#include "spill.h"
#include "viewer/timeline/merge/merge.h"
#include "viewer/timeline/runs.h"

enum {
    SPILL_SEGMENTS,
    SPILL_MARKERS,
    SPILL_BRIEF_MARKERS,
    SPILL_SAMPLES,
    SPILL_DISK_REQUESTS,
    SPILLS
};

/* Others may read the first group of members. */
typedef struct {
    GArray *threads; /* of Thread */
    GArray *scenarios;
    gboolean has_type[MARKER_TYPES];
    Marker *markers; /* these two once it is filled */
    guint32 marker_count;

    IndexWriter *writer;
    Spill spills[SPILLS];
    GArray *run_counts; /* by core */
    guint64 run_count;
    const GArray *channels;
    guint32 cores;
    gboolean has_late_markers;
    gint64 *segment_starts;
    Segment *segments;
    Totals *summaries;
    guint64 *first_runs;
    Run *runs;
    RoleTimes *run_summaries;
    Sample *samples;
    DiskRequest *disk_requests;
} Columns;

/* The output may be used once it is open. */
MergeOutput columns_init(Columns *columns);
gboolean columns_open(Columns *columns, IndexWriter *writer, GError **error);
void columns_clear(Columns *columns);

/* It has only its segment count. The caller sets the rest before columns_fill(). */
Thread *columns_thread(Columns *columns, guint32 number);

/* Adds the sections, and sets each channel's first marker. */
gboolean columns_fill(Columns *columns, const Merge *merge, GError **error);
