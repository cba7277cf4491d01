#include "columns.h"

#include <stdlib.h>
#include <string.h>

#include "viewer/format/error.h"
#include "viewer/timeline/totals.h"
#include "workers.h"

typedef struct {
    gint64 start;
    guint32 thread : 31, is_run : 1;
    Segment segment;
} SpilledSegment;

typedef struct {
    Marker marker;
    guint32 ordinal;
} SpilledMarker;

/*
 * A compact form that most markers fit. Size matters, since allocating pages for the scratch files
 * is a large part of the time to read a recording.
 */
typedef struct {
    gint64 start;
    guint32 duration, ordinal, channel;
    Text text, format;
    gint16 category;
    guint8 type, importance;
} BriefMarker;

/*
 * This much of the segments stays in memory: one thread places them all, and reading them back from
 * the file would slow it.
 */
enum { SEGMENT_MEMORY = 128 << 20 };

static const gsize record_sizes[SPILLS] = {sizeof(SpilledSegment), sizeof(SpilledMarker),
                                           sizeof(BriefMarker), sizeof(Sample),
                                           sizeof(DiskRequest)};

Thread *columns_thread(Columns *columns, guint32 number)
{
    if (columns->threads->len <= number)
        g_array_set_size(columns->threads, number + 1);
    return &g_array_index(columns->threads, Thread, number);
}

static void spill_segment(void *data, const Task *task, Interval time, const Segment *segment)
{
    Columns *columns = data;
    gboolean is_run = segment->core >= 0 && time.to > time.from;
    columns_thread(columns, task->number)->segment_count++;
    *(SpilledSegment *)spill_add(&columns->spills[SPILL_SEGMENTS]) =
        (SpilledSegment){time.from, task->number, is_run, *segment};
    if (!is_run)
        return;
    if (columns->run_counts->len <= (guint)segment->core)
        g_array_set_size(columns->run_counts, segment->core + 1);
    g_array_index(columns->run_counts, guint64, segment->core)++;
    columns->run_count++;
}

static gboolean is_brief(const Marker *marker)
{
    return marker->duration <= G_MAXUINT32 && marker->category == (gint16)marker->category &&
           !marker->is_open && !marker->is_cut && !marker->receiver &&
           marker->type != MARKER_COUNTER;
}

static void spill_marker(void *data, const Marker *marker, guint32 ordinal)
{
    Columns *columns = data;
    if (marker->type == MARKER_SCENARIO)
        g_array_append_vals(columns->scenarios, marker, 1);
    columns->has_type[marker->type] = TRUE;
    if (is_brief(marker))
        *(BriefMarker *)spill_add(&columns->spills[SPILL_BRIEF_MARKERS]) = (BriefMarker){
            marker->start,  marker->duration,         ordinal,      marker->channel,   marker->text,
            marker->format, (gint16)marker->category, marker->type, marker->importance};
    else
        *(SpilledMarker *)spill_add(&columns->spills[SPILL_MARKERS]) =
            (SpilledMarker){*marker, ordinal};
}

static void spill_sample(void *data, const Sample *sample)
{
    *(Sample *)spill_add(&((Columns *)data)->spills[SPILL_SAMPLES]) = *sample;
}

static void spill_disk_request(void *data, const DiskRequest *request)
{
    *(DiskRequest *)spill_add(&((Columns *)data)->spills[SPILL_DISK_REQUESTS]) = *request;
}

MergeOutput columns_init(Columns *columns)
{
    *columns = (Columns){.threads = g_array_new(FALSE, TRUE, sizeof(Thread)),
                         .scenarios = g_array_new(FALSE, FALSE, sizeof(Marker)),
                         .run_counts = g_array_new(FALSE, TRUE, sizeof(guint64))};
    return (MergeOutput){spill_segment, spill_marker, columns, spill_sample, spill_disk_request};
}

gboolean columns_open(Columns *columns, IndexWriter *writer, GError **error)
{
    columns->writer = writer;
    for (int i = 0; i < SPILLS; i++)
        if (!spill_init(&columns->spills[i], record_sizes[i], writer, error))
            return FALSE;
    spill_keep_in_memory(&columns->spills[SPILL_SEGMENTS], SEGMENT_MEMORY);
    return TRUE;
}

void columns_clear(Columns *columns)
{
    for (int i = 0; i < SPILLS; i++)
        spill_clear(&columns->spills[i]);
    g_array_unref(columns->threads);
    g_array_unref(columns->scenarios);
    g_array_unref(columns->run_counts);
}

static gboolean number_markers(Columns *columns, GError **error)
{
    Channel *channels = (Channel *)columns->channels->data;
    for (guint i = 0; i < columns->channels->len; i++) {
        channels[i].first_marker = columns->marker_count;
        columns->marker_count += channels[i].marker_count;
    }
    guint64 count = spill_count(&columns->spills[SPILL_MARKERS]) +
                    spill_count(&columns->spills[SPILL_BRIEF_MARKERS]);
    return count <= G_MAXINT32 ||
           fail(error, "the recording has over %d markers. Record for a shorter time.", G_MAXINT32);
}

#define RESERVE(member, section, count)                                                            \
    (columns->member =                                                                             \
         index_writer_reserve(columns->writer, section, (count) * sizeof *columns->member, error))

static gboolean reserve_columns(Columns *columns, GError **error)
{
    const Spill *spills = columns->spills;
    guint64 segments = spill_count(&spills[SPILL_SEGMENTS]), runs = columns->run_count;
    return RESERVE(segment_starts, SECTION_SEGMENT_STARTS, segments) &&
           RESERVE(segments, SECTION_SEGMENTS, segments) &&
           RESERVE(summaries, SECTION_SUMMARIES, segments / SUMMARY_STEP + 1) &&
           RESERVE(first_runs, SECTION_FIRST_RUNS, columns->cores + 1) &&
           RESERVE(runs, SECTION_RUNS, runs) &&
           RESERVE(run_summaries, SECTION_RUN_SUMMARIES, runs / RUN_SUMMARY_STEP + 1) &&
           RESERVE(markers, SECTION_MARKERS, columns->marker_count) &&
           RESERVE(samples, SECTION_SAMPLES, spill_count(&spills[SPILL_SAMPLES])) &&
           RESERVE(disk_requests, SECTION_DISK_REQUESTS, spill_count(&spills[SPILL_DISK_REQUESTS]));
}

/* Records come back from the last to the first, so each thread or core is filled from its end. */
typedef struct {
    guint64 index;
    gint64 time;
} ThreadEnd;

typedef struct {
    const Columns *columns;
    ThreadEnd *thread_ends;
    guint64 *core_ends;
} Placing;

static void place_segments(const void *records, gsize count, G_GNUC_UNUSED guint64 first,
                           void *data)
{
    const Placing placing = *(Placing *)data;
    const Columns *columns = placing.columns;
    while (count-- > 0) {
        const SpilledSegment *spilled = (const SpilledSegment *)records + count;
        ThreadEnd *end = &placing.thread_ends[spilled->thread];
        if (spilled->is_run)
            columns->runs[--placing.core_ends[spilled->segment.core]] =
                (Run){spilled->start, MAX(end->time, spilled->start), spilled->thread};
        guint64 index = end->index - 1;
        *end = (ThreadEnd){index, spilled->start};
        columns->segment_starts[index] = spilled->start;
        columns->segments[index] = spilled->segment;
    }
}

static gboolean fill_segments(Columns *columns, GError **error)
{
    g_autofree ThreadEnd *thread_ends = g_new(ThreadEnd, columns->threads->len);
    for (guint i = 0; i < columns->threads->len; i++) {
        const Thread *thread = columns_thread(columns, i);
        thread_ends[i] = (ThreadEnd){thread->first_segment + thread->segment_count, thread->end};
    }
    guint64 *firsts = columns->first_runs;
    g_array_set_size(columns->run_counts, columns->cores);
    for (guint32 core = 0; core < columns->cores; core++)
        firsts[core + 1] = firsts[core] + g_array_index(columns->run_counts, guint64, core);
    g_autofree guint64 *core_ends = g_memdup2(firsts + 1, columns->cores * sizeof *firsts);
    return spill_drain(&columns->spills[SPILL_SEGMENTS], FALSE, place_segments,
                       &(Placing){columns, thread_ends, core_ends}, error);
}

static void summarize_runs(const Columns *columns)
{
    const guint64 *firsts = columns->first_runs;
    for (guint32 core = 0; core < columns->cores; core++)
        runs_put_in_order(columns->runs + firsts[core], firsts[core + 1] - firsts[core]);
    runs_summarize(columns->runs, columns->run_count, (Thread *)columns->threads->data,
                   columns->run_summaries);
}

/* The first job is the runs', and each other one a thread's. */
static void summarize(gsize number, void *data)
{
    const Columns *columns = data;
    const Timeline timeline = {.segment_starts = columns->segment_starts,
                               .segments = columns->segments};
    if (number == 0)
        summarize_runs(columns);
    else
        totals_summarize(&timeline, &g_array_index(columns->threads, Thread, number - 1),
                         columns->summaries);
}

static int compare_starts(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Marker *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

/* Only markers that arrived late are out of order. */
static void sort_if_needed(Marker *markers, guint32 count)
{
    for (guint32 i = 1; i < count; i++) {
        if (markers[i].start < markers[i - 1].start) {
            qsort_r(markers, count, sizeof *markers, compare_starts, NULL);
            return;
        }
    }
}

static void place_markers(const void *records, gsize count, G_GNUC_UNUSED guint64 first, void *data)
{
    const Columns *columns = data;
    const Channel *channels = (Channel *)columns->channels->data;
    for (const SpilledMarker *spilled = records, *end = spilled + count; spilled < end; spilled++)
        columns->markers[channels[spilled->marker.channel].first_marker + spilled->ordinal] =
            spilled->marker;
}

static void place_brief_markers(const void *records, gsize count, G_GNUC_UNUSED guint64 first,
                                void *data)
{
    const Columns *columns = data;
    const Channel *channels = (Channel *)columns->channels->data;
    for (const BriefMarker *brief = records, *end = brief + count; brief < end; brief++)
        columns->markers[channels[brief->channel].first_marker + brief->ordinal] =
            (Marker){.start = brief->start,
                     .duration = brief->duration,
                     .channel = brief->channel,
                     .text = brief->text,
                     .format = brief->format,
                     .category = brief->category,
                     .type = brief->type,
                     .importance = brief->importance};
}

static void sort_channel(gsize number, void *data)
{
    const Columns *columns = data;
    const Channel *channel = &g_array_index(columns->channels, Channel, number);
    sort_if_needed(columns->markers + channel->first_marker, channel->marker_count);
}

static gboolean fill_markers(Columns *columns, GError **error)
{
    if (!spill_drain(&columns->spills[SPILL_MARKERS], TRUE, place_markers, columns, error) ||
        !spill_drain(&columns->spills[SPILL_BRIEF_MARKERS], TRUE, place_brief_markers, columns,
                     error))
        return FALSE;
    if (columns->has_late_markers)
        workers_run(columns->channels->len, sort_channel, columns);
    sort_if_needed((Marker *)columns->scenarios->data, columns->scenarios->len);
    return TRUE;
}

static void place_samples(const void *records, gsize count, guint64 first, void *samples)
{
    memcpy((Sample *)samples + first, records, count * sizeof(Sample));
}

static void place_requests(const void *records, gsize count, guint64 first, void *requests)
{
    memcpy((DiskRequest *)requests + first, records, count * sizeof(DiskRequest));
}

static gboolean fill_details(Columns *columns, GError **error)
{
    return spill_drain(&columns->spills[SPILL_SAMPLES], FALSE, place_samples, columns->samples,
                       error) &&
           spill_drain(&columns->spills[SPILL_DISK_REQUESTS], FALSE, place_requests,
                       columns->disk_requests, error);
}

/*
 * Allocates the segments' pages ahead. Page faults would cost the one thread that places the
 * segments more than the placing does.
 */
static gboolean prepare_segments(Columns *columns, G_GNUC_UNUSED GError **error)
{
    static const Section sections[] = {SECTION_SEGMENTS, SECTION_RUNS, SECTION_SEGMENT_STARTS,
                                       SECTION_SUMMARIES};
    for (gsize i = 0; i < G_N_ELEMENTS(sections); i++)
        index_writer_populate(columns->writer, sections[i]);
    return TRUE;
}

/* None of these writes what another reads. */
static gboolean (*const fillers[])(Columns *columns, GError **error) = {
    fill_segments, prepare_segments, fill_markers, fill_details};

typedef struct {
    Columns *columns;
    GError *errors[G_N_ELEMENTS(fillers)];
} Filling;

static void run_filler(gsize number, void *data)
{
    Filling *filling = data;
    fillers[number](filling->columns, &filling->errors[number]);
}

gboolean columns_fill(Columns *columns, const Merge *merge, GError **error)
{
    columns->channels = merge->channels;
    columns->cores = merge->facts.cores;
    columns->has_late_markers = merge->has_late_markers;
    if (!number_markers(columns, error) || !reserve_columns(columns, error))
        return FALSE;
    Filling filling = {.columns = columns};
    workers_run(G_N_ELEMENTS(fillers), run_filler, &filling);
    gboolean ok = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(fillers); i++) {
        if (!filling.errors[i])
            continue;
        g_propagate_error(ok ? error : NULL, filling.errors[i]);
        ok = FALSE;
    }
    if (ok)
        workers_run(1 + columns->threads->len, summarize, columns);
    return ok;
}
