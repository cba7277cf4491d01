#include "timeline.h"

#include "bisect.h"
#include "runs.h"
#include "totals.h"
#include "viewer/symbols/short-names.h"
#include "viewer/timeline/index/index-file.h"

#define COLUMN(member, section, count)                                                             \
    timeline->member = index_file_section(file, section, sizeof *timeline->member, count)

Timeline *timeline_open(const char *index_path, const char *fingerprint, GError **error)
{
    GMappedFile *file = index_file_open(index_path, fingerprint, error);
    if (!file)
        return NULL;
    Timeline *timeline = g_new0(Timeline, 1);
    timeline->file = file;
    COLUMN(facts, SECTION_FACTS, NULL);
    COLUMN(strings, SECTION_STRINGS, &timeline->strings_size);
    COLUMN(warnings, SECTION_WARNINGS, &timeline->warning_count);
    COLUMN(threads, SECTION_THREADS, &timeline->thread_count);
    COLUMN(segment_starts, SECTION_SEGMENT_STARTS, NULL);
    COLUMN(segments, SECTION_SEGMENTS, NULL);
    COLUMN(summaries, SECTION_SUMMARIES, NULL);
    COLUMN(runs, SECTION_RUNS, NULL);
    COLUMN(first_runs, SECTION_FIRST_RUNS, NULL);
    COLUMN(run_summaries, SECTION_RUN_SUMMARIES, NULL);
    COLUMN(providers, SECTION_PROVIDERS, &timeline->provider_count);
    COLUMN(channels, SECTION_CHANNELS, &timeline->channel_count);
    COLUMN(markers, SECTION_MARKERS, &timeline->marker_count);
    COLUMN(tracks.tracks, SECTION_TRACKS, &timeline->tracks.track_count);
    COLUMN(tracks.order, SECTION_TRACK_ORDER, NULL);
    COLUMN(tracks.ranks, SECTION_TRACK_RANKS, NULL);
    COLUMN(scenarios, SECTION_SCENARIOS, &timeline->scenario_count);
    COLUMN(flows, SECTION_FLOWS, &timeline->flow_count);
    COLUMN(plots.plots, SECTION_PLOTS, &timeline->plots.count);
    COLUMN(plots.order, SECTION_PLOT_ORDER, NULL);
    COLUMN(plots.blocks, SECTION_PLOT_BLOCKS, NULL);
    COLUMN(frames, SECTION_FRAMES, &timeline->frame_count);
    COLUMN(nodes, SECTION_STACKS, NULL);
    COLUMN(objects, SECTION_OBJECTS, &timeline->object_count);
    COLUMN(sites, SECTION_SITES, NULL);
    COLUMN(samples, SECTION_SAMPLES, &timeline->sample_count);
    COLUMN(disk_requests, SECTION_DISK_REQUESTS, &timeline->disk_request_count);
    COLUMN(counters, SECTION_COUNTERS, &timeline->counter_count);
    COLUMN(gaps, SECTION_GAPS, &timeline->gap_count);
    timeline->tracks.markers = timeline->plots.markers = timeline->markers;
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (timeline)
        g_mapped_file_unref(timeline->file);
    g_free(timeline);
}

guint64 timeline_find_segment(const Timeline *timeline, const Thread *thread, gint64 time)
{
    static _Thread_local guint64 hints[BISECT_HINTS];
    guint64 low = thread->first_segment, high = low + thread->segment_count;
    BISECT_NEAR(low, high, middle, timeline_segment_time(timeline, thread, middle).to <= time,
                hints[(gsize)(thread - timeline->threads) % BISECT_HINTS]);
    return low;
}

gsize timeline_find_sample(const Timeline *timeline, gint64 time)
{
    gsize low = 0, high = timeline->sample_count;
    BISECT(low, high, middle, timeline->samples[middle].time < time);
    return low;
}

static const Sample *find_nearest_sample(const Timeline *timeline, guint32 thread, Interval within,
                                         gint64 time)
{
    const Sample *samples = timeline->samples, *later = NULL;
    gsize middle = timeline_find_sample(timeline, time);
    for (gsize i = middle; !later && i < timeline->sample_count && samples[i].time <= within.to;
         i++)
        later = samples[i].thread == thread ? &samples[i] : NULL;
    gint64 earliest = later ? MAX(within.from, time - (later->time - time)) : within.from;
    for (gsize i = middle; i-- > 0 && samples[i].time >= earliest;)
        if (samples[i].thread == thread)
            return &samples[i];
    return later;
}

Moment timeline_moment(const Timeline *timeline, const Thread *thread, gint64 time)
{
    if (time < thread->start || time >= thread->end)
        return (Moment){.state = STATE_UNKNOWN};
    guint64 index = timeline_find_segment(timeline, thread, time);
    const Segment *segment = &timeline->segments[index];
    Moment moment = {segment,        timeline_segment_time(timeline, thread, index),
                     segment->state, segment->site,
                     segment->stack, NULL};
    if (segment->state == STATE_EXECUTION) {
        moment.sample =
            find_nearest_sample(timeline, (guint32)(thread - timeline->threads), moment.time, time);
        moment.stack = moment.sample ? moment.sample->stack : 0;
    }
    return moment;
}

gsize timeline_find_flow(const Timeline *timeline, gint64 time)
{
    gsize low = 0, high = timeline->flow_count;
    BISECT(low, high, middle, timeline->markers[timeline->flows[middle]].start < time);
    return low;
}

gsize timeline_find_disk_request(const Timeline *timeline, gint64 time)
{
    const DiskRequest *requests = timeline->disk_requests;
    gsize low = 0, high = timeline->disk_request_count;
    BISECT(low, high, middle, requests[middle].start + requests[middle].duration < time);
    return low;
}

/* Damaged counters may hold any value, and the reports add and subtract what comes of them. */
static double growth(gint64 before, gint64 after)
{
    return (double)after - (double)before;
}

static gint64 bounded(double sum)
{
    return (gint64)CLAMP(sum, -0x1p60, 0x1p60);
}

Counters timeline_counters_between(const Timeline *timeline, Interval range)
{
    double interrupt = 0, steal = 0, throttled = 0, busy = 0, recorder = 0;
    for (gsize i = 1; i < timeline->counter_count; i++) {
        const CounterReading *before = &timeline->counters[i - 1], *after = &timeline->counters[i];
        gint64 overlap = MIN(after->time, range.to) - MAX(before->time, range.from);
        if (overlap <= 0)
            continue;
        double share = (double)overlap / (double)(after->time - before->time);
        interrupt += share * growth(before->totals.interrupt_ns, after->totals.interrupt_ns);
        steal += share * growth(before->totals.steal_ns, after->totals.steal_ns);
        throttled += share * growth(before->totals.throttled_ns, after->totals.throttled_ns);
        busy += share * growth(before->totals.busy_ns, after->totals.busy_ns);
        recorder += share * growth(before->totals.recorder_ns, after->totals.recorder_ns);
    }
    return (Counters){bounded(interrupt), bounded(steal), bounded(throttled), bounded(busy),
                      bounded(recorder)};
}

const Frame *timeline_own_frame(const Timeline *timeline, guint32 stack)
{
    while (stack && timeline_frame(timeline, stack)->origin != ORIGIN_OWN)
        stack = timeline->nodes[stack].caller;
    return timeline_frame(timeline, stack);
}

FrameOrigin timeline_nearest_origin(const Timeline *timeline, guint32 stack)
{
    FrameOrigin nearest = ORIGIN_NOTE;
    for (; stack && nearest != ORIGIN_OWN; stack = timeline->nodes[stack].caller) {
        FrameOrigin origin = timeline_frame(timeline, stack)->origin;
        if (origin != ORIGIN_NOTE && (nearest == ORIGIN_NOTE || origin < nearest))
            nearest = origin;
    }
    return nearest;
}

static void add_name(GPtrArray *names, GHashTable *known, const char *name)
{
    if (g_hash_table_add(known, (void *)name))
        g_ptr_array_add(names, (void *)name);
}

GHashTable *timeline_shorten_names(const Timeline *const *timelines, gsize count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < count; i++) {
        const Timeline *timeline = timelines[i];
        for (gsize j = 0; j < timeline->frame_count; j++)
            if (frame_is_named(&timeline->frames[j]))
                add_name(names, known, timeline_text(timeline, timeline->frames[j].function));
        for (gsize j = 0; j < timeline->object_count; j++) {
            const WaitObject *object = &timeline->objects[j];
            if (object->kind && !(object->traits & (TRAIT_UNNAMED | TRAIT_PATH)))
                add_name(names, known, timeline_text(timeline, object->name));
        }
    }
    g_autoptr(GPtrArray) briefs = short_names_make(names);
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < names->len; i++)
        if (!g_str_equal(names->pdata[i], briefs->pdata[i]))
            g_hash_table_insert(table, names->pdata[i], g_steal_pointer(&briefs->pdata[i]));
    return table;
}
