#include "builder.h"

#include <stdlib.h>

#include "index-file.h"
#include "merge.h"
#include "runs.h"
#include "totals.h"
#include "viewer/format/error.h"

typedef struct {
    Interval time;
    guint32 thread;
    Segment segment;
} SpilledSegment;

typedef struct {
    Marker marker;
    guint32 ordinal;
} SpilledMarker;

enum { SEGMENTS, MARKERS, SAMPLES, DISK_REQUESTS, SCRATCH_FILES };

struct Builder {
    IndexWriter *writer;
    Merge *merge;
    FILE *scratch[SCRATCH_FILES];
    GArray *threads;    /* of Thread: until the end, only their segment counts */
    GArray *run_counts; /* by core */
    GArray *scenarios, *warnings;
};

static Thread *thread_at(Builder *builder, guint32 number)
{
    if (builder->threads->len <= number)
        g_array_set_size(builder->threads, number + 1);
    return &g_array_index(builder->threads, Thread, number);
}

static gboolean is_run(const Segment *segment, Interval time)
{
    return segment->core >= 0 && time.to > time.from;
}

/* A failed write sets the file's error flag, which rewind_scratch() tests. */
static void spill_segment(void *data, const Task *task, Interval time, const Segment *segment)
{
    Builder *builder = data;
    thread_at(builder, task->number)->segment_count++;
    if (is_run(segment, time)) {
        if (builder->run_counts->len <= (guint)segment->core)
            g_array_set_size(builder->run_counts, segment->core + 1);
        g_array_index(builder->run_counts, guint64, segment->core)++;
    }
    SpilledSegment spilled = {time, task->number, *segment};
    fwrite_unlocked(&spilled, sizeof spilled, 1, builder->scratch[SEGMENTS]);
}

static void spill_marker(void *data, const Marker *marker, guint32 ordinal)
{
    Builder *builder = data;
    if (marker->type == MARKER_SCENARIO)
        g_array_append_vals(builder->scenarios, marker, 1);
    SpilledMarker spilled = {*marker, ordinal};
    fwrite_unlocked(&spilled, sizeof spilled, 1, builder->scratch[MARKERS]);
}

static void spill_sample(void *data, const Sample *sample)
{
    fwrite_unlocked(sample, sizeof *sample, 1, ((Builder *)data)->scratch[SAMPLES]);
}

static void spill_disk_request(void *data, const DiskRequest *request)
{
    fwrite_unlocked(request, sizeof *request, 1, ((Builder *)data)->scratch[DISK_REQUESTS]);
}

Builder *builder_new(const char *index_path, GError **error)
{
    g_autoptr(Builder) builder = g_new0(Builder, 1);
    builder->merge = merge_new(
        &(MergeOutput){spill_segment, spill_marker, builder, spill_sample, spill_disk_request});
    builder->threads = g_array_new(FALSE, TRUE, sizeof(Thread));
    builder->run_counts = g_array_new(FALSE, TRUE, sizeof(guint64));
    builder->scenarios = g_array_new(FALSE, FALSE, sizeof(Marker));
    builder->warnings = g_array_new(FALSE, FALSE, sizeof(Text));
    builder->writer = index_writer_new(index_path, error);
    for (int i = 0; builder->writer && i < SCRATCH_FILES; i++) {
        builder->scratch[i] = index_writer_open_scratch(builder->writer, error);
        if (!builder->scratch[i])
            return NULL;
    }
    return builder->writer ? g_steal_pointer(&builder) : NULL;
}

void builder_free(Builder *builder)
{
    if (!builder)
        return;
    for (int i = 0; i < SCRATCH_FILES; i++)
        g_clear_pointer(&builder->scratch[i], fclose);
    index_writer_free(builder->writer);
    merge_free(builder->merge);
    g_array_unref(builder->threads);
    g_array_unref(builder->run_counts);
    g_array_unref(builder->scenarios);
    g_array_unref(builder->warnings);
    g_free(builder);
}

void builder_add(Builder *builder, const Event *event)
{
    merge_add(builder->merge, event);
}

gint64 builder_now(const Builder *builder)
{
    return builder->merge->now;
}

void builder_add_warning(Builder *builder, const char *text)
{
    Text warning = string_pool_add(&builder->merge->strings, text);
    g_array_append_val(builder->warnings, warning);
}

static gboolean rewind_scratch(FILE *file, GError **error)
{
    return (fflush(file) == 0 && !ferror(file) && fseek(file, 0, SEEK_SET) == 0) ||
           fail_errno(error, "cannot write the index");
}

/* Returns the number of all segments. */
static guint64 describe_threads(Builder *builder)
{
    Merge *merge = builder->merge;
    g_autoptr(GHashTable) lives = g_hash_table_new(NULL, NULL);
    guint64 segments = 0;
    for (guint i = 0; i < merge->tasks.threads->len; i++) {
        const Task *task = merge->tasks.threads->pdata[i];
        Thread *thread = thread_at(builder, i);
        guint32 life = GPOINTER_TO_UINT(g_hash_table_lookup(lives, GINT_TO_POINTER(task->tid))) + 1;
        g_hash_table_insert(lives, GINT_TO_POINTER(task->tid), GUINT_TO_POINTER(life));
        *thread = (Thread){
            .start = task->start,
            .end = task->end,
            .first_segment = segments,
            .segment_count = thread->segment_count,
            .pid = task->process ? task->process->pid : 0,
            .tid = task->tid,
            .name = string_pool_add(&merge->strings, task->name),
            .process_name =
                string_pool_add(&merge->strings, task->process ? task->process->name : ""),
            .start_function = task->start_function,
            .life = life,
            .parent = task->parent,
            .role = tasks_role(&merge->tasks, task),
            .is_scheduled = task->is_scheduled,
        };
        segments += thread->segment_count;
    }
    return segments;
}

static gboolean write_segments(Builder *builder, GError **error)
{
    guint64 count = describe_threads(builder);
    IndexWriter *writer = builder->writer;
    gint64 *starts =
        index_writer_reserve(writer, SECTION_SEGMENT_STARTS, count * sizeof *starts, error);
    Segment *segments =
        starts ? index_writer_reserve(writer, SECTION_SEGMENTS, count * sizeof *segments, error)
               : NULL;
    Totals *summaries =
        segments ? index_writer_reserve(writer, SECTION_SUMMARIES,
                                        (count / SUMMARY_STEP + 1) * sizeof *summaries, error)
                 : NULL;
    if (!summaries || !rewind_scratch(builder->scratch[SEGMENTS], error))
        return FALSE;

    g_autofree guint64 *placed = g_new0(guint64, builder->threads->len);
    for (SpilledSegment spilled;
         fread_unlocked(&spilled, sizeof spilled, 1, builder->scratch[SEGMENTS]);) {
        guint64 index =
            thread_at(builder, spilled.thread)->first_segment + placed[spilled.thread]++;
        starts[index] = spilled.time.from;
        segments[index] = spilled.segment;
    }
    totals_summarize(&(Timeline){.threads = (Thread *)builder->threads->data,
                                 .thread_count = builder->threads->len,
                                 .segment_starts = starts,
                                 .segments = segments},
                     summaries);
    return index_writer_add_array(writer, SECTION_THREADS, builder->threads, error);
}

static gboolean write_runs(Builder *builder, GError **error)
{
    IndexWriter *writer = builder->writer;
    guint32 cores = builder->merge->facts.cores;
    g_array_set_size(builder->run_counts, cores);
    guint64 *firsts =
        index_writer_reserve(writer, SECTION_FIRST_RUNS, (cores + 1) * sizeof *firsts, error);
    if (!firsts)
        return FALSE;
    for (guint32 core = 0; core < cores; core++)
        firsts[core + 1] = firsts[core] + g_array_index(builder->run_counts, guint64, core);
    Run *runs = index_writer_reserve(writer, SECTION_RUNS, firsts[cores] * sizeof *runs, error);
    RoleTimes *summaries =
        runs ? index_writer_reserve(writer, SECTION_RUN_SUMMARIES,
                                    (firsts[cores] / RUN_SUMMARY_STEP + 1) * sizeof *summaries,
                                    error)
             : NULL;
    if (!summaries || !rewind_scratch(builder->scratch[SEGMENTS], error))
        return FALSE;

    g_autofree guint64 *next = g_memdup2(firsts, (cores + 1) * sizeof *firsts);
    for (SpilledSegment spilled;
         fread_unlocked(&spilled, sizeof spilled, 1, builder->scratch[SEGMENTS]);)
        if (is_run(&spilled.segment, spilled.time))
            runs[next[spilled.segment.core]++] =
                (Run){spilled.time.from, spilled.time.to, spilled.thread};
    for (guint32 core = 0; core < cores; core++)
        runs_put_in_order(runs + firsts[core], firsts[core + 1] - firsts[core]);
    runs_summarize(runs, firsts[cores], (Thread *)builder->threads->data, summaries);
    return TRUE;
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

static gboolean write_tracks(Builder *builder, const Marker *markers, GError **error)
{
    GArray *channels = builder->merge->channels;
    Tracks tracks;
    tracks_build(&tracks, markers, (Channel *)channels->data, channels->len, NULL, NULL);
    gboolean ok = TRUE;
    for (gsize i = 0; ok && i < G_N_ELEMENTS(tracks.built); i++)
        ok = index_writer_add_array(builder->writer, SECTION_TRACKS + i, tracks.built[i], error);
    tracks_clear(&tracks);
    return ok;
}

static int compare_indexed_starts(const void *a, const void *b, void *markers)
{
    return compare_starts((Marker *)markers + *(const guint32 *)a,
                          (Marker *)markers + *(const guint32 *)b, NULL);
}

static gboolean write_flows(Builder *builder, Marker *markers, guint32 count, GError **error)
{
    g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; i < count; i++)
        if (markers[i].type == MARKER_FLOW)
            g_array_append_val(flows, i);
    g_array_sort_with_data(flows, compare_indexed_starts, markers);
    return index_writer_add_array(builder->writer, SECTION_FLOWS, flows, error);
}

static gboolean write_plots(Builder *builder, const Marker *markers, guint32 count, GError **error)
{
    GArray *built[] = {g_array_new(FALSE, FALSE, sizeof(Plot)),
                       g_array_new(FALSE, FALSE, sizeof(guint32)),
                       g_array_new(FALSE, FALSE, sizeof(Extremes))};
    plots_build(markers, count, (Channel *)builder->merge->channels->data,
                (Thread *)builder->threads->data, built);
    gboolean ok = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(built); i++) {
        ok = ok && index_writer_add_array(builder->writer, SECTION_PLOTS + i, built[i], error);
        g_array_unref(built[i]);
    }
    return ok;
}

static gboolean write_markers(Builder *builder, GError **error)
{
    GArray *list = builder->merge->channels;
    Channel *channels = (Channel *)list->data;
    guint64 count = 0;
    for (guint i = 0; i < list->len; i++) {
        channels[i].first_marker = count;
        count += channels[i].marker_count;
    }
    if (count > G_MAXINT32)
        return fail(error, "the recording has over %d markers. Record for a shorter time.",
                    G_MAXINT32);
    Marker *markers =
        index_writer_reserve(builder->writer, SECTION_MARKERS, count * sizeof *markers, error);
    if (!markers || !rewind_scratch(builder->scratch[MARKERS], error))
        return FALSE;

    for (SpilledMarker spilled;
         fread_unlocked(&spilled, sizeof spilled, 1, builder->scratch[MARKERS]);)
        markers[channels[spilled.marker.channel].first_marker + spilled.ordinal] = spilled.marker;
    for (guint i = 0; i < list->len; i++)
        sort_if_needed(markers + channels[i].first_marker, channels[i].marker_count);
    sort_if_needed((Marker *)builder->scenarios->data, builder->scenarios->len);
    return index_writer_add_array(builder->writer, SECTION_CHANNELS, list, error) &&
           index_writer_add_array(builder->writer, SECTION_SCENARIOS, builder->scenarios, error) &&
           write_tracks(builder, markers, error) && write_flows(builder, markers, count, error) &&
           write_plots(builder, markers, count, error);
}

static gboolean write_in_order(Builder *builder, FILE *scratch, Section section, GError **error)
{
    gsize size = MAX(ftello(scratch), 0);
    void *data = rewind_scratch(scratch, error)
                     ? index_writer_reserve(builder->writer, section, size, error)
                     : NULL;
    return data &&
           (fread(data, 1, size, scratch) == size || fail_errno(error, "cannot write the index"));
}

static gboolean write_details(Builder *builder, GError **error)
{
    Merge *merge = builder->merge;
    IndexWriter *writer = builder->writer;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Gap));
    for (guint i = 0; i < merge->gaps.by_cpu->len; i++) {
        const GArray *list = merge->gaps.by_cpu->pdata[i];
        for (guint j = 0; j < list->len; j++)
            g_array_append_vals(gaps, &(Gap){g_array_index(list, Interval, j), (gint64)i + ANY_CPU},
                                1);
    }
    return index_writer_add_array(writer, SECTION_FRAMES, merge->stacks.frames, error) &&
           index_writer_add_array(writer, SECTION_STACKS, merge->stacks.nodes, error) &&
           index_writer_add_array(writer, SECTION_OBJECTS, merge->sites.objects, error) &&
           index_writer_add_array(writer, SECTION_SITES, merge->sites.sites, error) &&
           index_writer_add_array(writer, SECTION_COUNTERS, merge->counters, error) &&
           index_writer_add_array(writer, SECTION_GAPS, gaps, error) &&
           write_in_order(builder, builder->scratch[SAMPLES], SECTION_SAMPLES, error) &&
           write_in_order(builder, builder->scratch[DISK_REQUESTS], SECTION_DISK_REQUESTS, error);
}

gboolean builder_finish(Builder *builder, const char *fingerprint, GError **error)
{
    Merge *merge = builder->merge;
    IndexWriter *writer = builder->writer;
    merge_finish(merge);
    return write_segments(builder, error) && write_runs(builder, error) &&
           write_markers(builder, error) && write_details(builder, error) &&
           index_writer_add_array(writer, SECTION_PROVIDERS, merge->providers, error) &&
           index_writer_add_array(writer, SECTION_WARNINGS, builder->warnings, error) &&
           index_writer_add(writer, SECTION_FACTS, &merge->facts, sizeof merge->facts, error) &&
           index_writer_add(writer, SECTION_STRINGS, merge->strings.block->str,
                            merge->strings.block->len, error) &&
           index_writer_commit(writer, fingerprint, error);
}
