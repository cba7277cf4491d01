/*
 * timeline/merge: turns events into segments and markers, whichever reader they come from.
 *
 * tasks.c keeps the threads and processes, and inner-ids.c maps the ids of nested PID namespaces to
 * them. spans.c pairs enters with leaves, disks.c follows disk requests, and window.c trims a
 * flight recording to the time that it has in full. Scheduler events go to ../states.
 *
 * - Kernel events must come in time order. Markers may come late.
 * - A thread's segments come out in order, and cover its life without a hole.
 * - A segment or a span comes out when its end is known.
 * - An event costs O(1). Memory grows with threads, open spans, batches and distinct texts.
 */
#pragma once

#include "tasks.h"
#include "viewer/timeline/states/gaps.h"
#include "viewer/timeline/states/sites.h"

typedef struct {
    void (*segment)(void *data, const Task *task, Interval time, const Segment *segment);
    /* `ordinal` is the marker's place in its channel, by when it began. */
    void (*marker)(void *data, const Marker *marker, guint32 ordinal);
    void *data;
    /* These may be NULL. */
    void (*sample)(void *data, const Sample *sample);
    void (*disk)(void *data, const DiskRequest *request);
} MergeOutput;

typedef struct States States;
typedef struct Spans Spans;
typedef struct Disks Disks;
typedef struct Calls Calls;
typedef struct Window Window;

/* Outputs may read the first group of members. */
typedef struct {
    Tasks tasks;
    StringPool strings;
    Stacks stacks;
    Sites sites;
    GArray *channels, *providers, *counters;
    Gaps gaps;
    Facts facts;
    gint64 origin;             /* the raw time of the recording's start */
    gint64 now;                /* the latest time seen */
    gboolean has_late_markers; /* if not, each channel's ordinals are in the order of time */

    MergeOutput output;
    gboolean has_begun, has_ended;
    gboolean was_killed;     /* then markers still count after the end */
    gboolean has_inner_tids; /* some thread has had another id in its own PID namespace */
    States *states;
    Spans *spans;
    Disks *disks;
    Calls *calls;
    GHashTable *batches; /* those seen, for batch_decode() */
    Window *window;      /* NULL unless the recording is a ring's */
} Merge;

Merge *merge_new(const MergeOutput *output);
void merge_free(Merge *merge);
void merge_add(Merge *merge, const Event *event);

/* Puts out what was still in progress. */
void merge_finish(Merge *merge);
