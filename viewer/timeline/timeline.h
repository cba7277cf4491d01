/*
 * timeline: a merged recording, as read-only columns in a mapped index.
 *
 * load.c opens the cached index, or has a reader feed merge/, whose output index/ stores. states/
 * decides each thread's state, and import/ interprets other tools' traces. model.h has the records.
 * The other files here build and query the summaries: totals of threads, runs of cores, tracks of
 * markers and plots of counters.
 *
 * - Times are nanoseconds from the start of the recording.
 * - A Timeline does not change once it is open, so any number of threads may read it.
 * - The totals of any range are exact, and cost two binary searches and two short scans.
 */
#pragma once

#include "adapters/adapters.h"
#include "plots.h"
#include "tracks.h"

typedef struct Totals Totals;
typedef struct RoleTimes RoleTimes;

typedef struct {
    GMappedFile *file;
    const Facts *facts;
    const char *strings;
    gsize strings_size;
    const Text *warnings; /* about damage that was met while reading */
    gsize warning_count;

    const Thread *threads; /* by start; a thread's number is its index */
    gsize thread_count;
    const gint64 *segment_starts; /* these two by thread, and then by time */
    const Segment *segments;
    const Totals *summaries;
    const Run *runs;           /* by core, and then by time */
    const guint64 *first_runs; /* by core, and one more for the end */
    const RoleTimes *run_summaries;

    const Provider *providers;
    gsize provider_count;
    const Channel *channels;
    gsize channel_count;
    const Marker *markers; /* by channel, and then by start */
    gsize marker_count;
    Tracks tracks;           /* of all markers */
    const Marker *scenarios; /* copies, by start */
    gsize scenario_count;
    const guint32 *flows; /* indexes of markers, by start */
    gsize flow_count;
    Plots plots;

    const Frame *frames;
    gsize frame_count;
    const StackNode *nodes;
    const WaitObject *objects;
    gsize object_count;
    const WaitSite *sites;
    const Sample *samples; /* by time */
    gsize sample_count;
    const DiskRequest *disk_requests; /* by their ends */
    gsize disk_request_count;
    const CounterReading *counters; /* by time */
    gsize counter_count;
    const Gap *gaps;
    gsize gap_count;

    GHashTable *short_names; /* NULL, except in a copy that is to show short names; by full name */
} Timeline;

/* `fingerprint` is NULL for an index that was written just now. */
Timeline *timeline_open(const char *index_path, const char *fingerprint, GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

static inline const char *timeline_text(const Timeline *timeline, Text text)
{
    return timeline->strings + text;
}

static inline gboolean marker_is_from(const Timeline *timeline, const Marker *marker,
                                      const char *guid)
{
    return g_str_equal(timeline_text(timeline, timeline->channels[marker->channel].guid), guid);
}

static inline gboolean marker_is_from_probe(const Timeline *timeline, const Marker *marker)
{
    return marker_is_from(timeline, marker, FUNCTIONS_GUID) ||
           marker_is_from(timeline, marker, USDT_GUID);
}

/* The name of a function or a variable, as this timeline is to show it. */
static inline const char *timeline_name(const Timeline *timeline, Text name)
{
    const char *full = timeline_text(timeline, name);
    const char *brief =
        timeline->short_names ? g_hash_table_lookup(timeline->short_names, full) : NULL;
    return brief ? brief : full;
}

/* For `short_names`. It tells apart the names of all the timelines, and borrows from them. */
GHashTable *timeline_shorten_names(const Timeline *const *timelines, gsize count);

static inline Interval timeline_segment_time(const Timeline *timeline, const Thread *thread,
                                             guint64 index)
{
    gboolean is_last = index + 1 == thread->first_segment + thread->segment_count;
    return (Interval){timeline->segment_starts[index],
                      is_last ? thread->end : timeline->segment_starts[index + 1]};
}

/* The index of the thread's first segment that ends after `time`, or one past its last. */
guint64 timeline_find_segment(const Timeline *timeline, const Thread *thread, gint64 time);

/* The index of the first sample at `time` or later, or the count. */
gsize timeline_find_sample(const Timeline *timeline, gint64 time);

/* What one thread does at one instant. Outside its life, the state is unknown and the rest is 0. */
typedef struct {
    const Segment *segment;
    Interval time; /* of the segment */
    State state;
    guint32 site;
    guint32 stack;        /* where it left the core, or the sample's */
    const Sample *sample; /* of a running thread: the nearest in the segment, if there is one */
} Moment;

Moment timeline_moment(const Timeline *timeline, const Thread *thread, gint64 time);

/* The place in `flows` of the first that begins at `time` or later, or the count. */
gsize timeline_find_flow(const Timeline *timeline, gint64 time);

/* The index of the first disk request that ends at `time` or later, or the count. */
gsize timeline_find_disk_request(const Timeline *timeline, gint64 time);

/* NULL for the reference 0. */
static inline const Thread *timeline_thread(const Timeline *timeline, guint32 reference)
{
    return reference ? &timeline->threads[reference - 1] : NULL;
}

static inline guint32 timeline_reference(const Timeline *timeline, const Thread *thread)
{
    return (guint32)(thread - timeline->threads) + 1;
}

static inline const Frame *timeline_frame(const Timeline *timeline, guint32 node)
{
    return &timeline->frames[timeline->nodes[node].frame];
}

/* Each counter is taken to rise evenly between its readings. */
Counters timeline_counters_between(const Timeline *timeline, Interval range);

/* The innermost frame in the program's own code, or the frame that is all zero. */
const Frame *timeline_own_frame(const Timeline *timeline, guint32 stack);

/* The origin in the stack that is nearest to being the program's own. ORIGIN_NOTE if it has no
 * code. */
FrameOrigin timeline_nearest_origin(const Timeline *timeline, guint32 stack);

/* What of its thread states is estimated, in a few words, or NULL if all are measured. */
static inline const char *timeline_estimates(const Timeline *timeline)
{
    if (!timeline->facts->has_scheduler || timeline->facts->sees_others)
        return NULL;
    return timeline->facts->is_sampled ? "all thread states" : "reasons for waits, queued time";
}
