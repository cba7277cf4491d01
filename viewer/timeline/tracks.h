/*
 * Markers laid out in rows. A channel has a track for its instants, and one for each level of its
 * spans. Within a track nothing overlaps, so a view of it is a binary search for each pixel.
 */
#pragma once

#include "model.h"
#include "resolution.h"

/* Spans past this depth share the last track. */
enum { MAX_SPAN_TRACKS = 32 };

/* A marker's rank is its importance, and an alert's is above all. */
enum { RANK_ALERT = 5, RANK_STEP = 64 };

typedef struct {
    guint32 channel;
    guint32 first, count; /* in `order` */
    guint32 has_spans;
} Track;

/* How many markers of each rank come before a multiple of RANK_STEP in `order`. */
typedef struct {
    guint32 counts[RANK_ALERT];
} RankCounts;

typedef struct {
    const Marker *markers;
    const Track *tracks; /* by channel */
    gsize track_count;
    const guint32 *order; /* indexes of markers, by track and then by time */
    const RankCounts *ranks;
    GArray *built[3]; /* the three arrays, unless they are in an index file */
} Tracks;

/* One marker, or several that are too close to tell apart. */
typedef struct {
    Interval time;
    guint32 count;
    const Marker *marker; /* the first of the highest rank */
} Cluster;

typedef gboolean (*MarkerFilter)(const Marker *marker, const void *data);

/* Lays out the markers that `keep` takes; with NULL, all of them. Several threads call it. */
void tracks_build(Tracks *tracks, const Marker *markers, const Channel *channels,
                  gsize channel_count, MarkerFilter keep, const void *data);
void tracks_clear(Tracks *tracks);

/* Appends the Clusters in `range`. Markers that begin and end within `resolution` merge. */
void tracks_cluster(const Tracks *tracks, const Track *track, Interval range, Resolution resolution,
                    GArray *clusters);

/* Appends the spans that began at `time` or earlier, and end after it. */
void tracks_find_open(const Tracks *tracks, gint64 time, GPtrArray *spans);
