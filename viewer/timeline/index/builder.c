#include "builder.h"

#include "columns.h"
#include "viewer/format/error.h"
#include "viewer/timeline/states/occupancy.h"

/* These leave the reports room to add up times over threads, spans and cores. */
#define YEAR (G_GINT64_CONSTANT(365) * 24 * 60 * 60 * 1000000000)
enum { MOST_CORE_YEARS = 32 };

struct Builder {
    IndexWriter *writer;
    Merge *merge;
    Columns columns;
    GArray *warnings;
};

Builder *builder_new(const char *index_path, GError **error)
{
    g_autoptr(Builder) builder = g_new0(Builder, 1);
    MergeOutput output = columns_init(&builder->columns);
    builder->merge = merge_new(&output);
    builder->warnings = g_array_new(FALSE, FALSE, sizeof(Text));
    builder->writer = index_writer_new(index_path, error);
    return builder->writer && columns_open(&builder->columns, builder->writer, error)
               ? g_steal_pointer(&builder)
               : NULL;
}

void builder_free(Builder *builder)
{
    if (!builder)
        return;
    columns_clear(&builder->columns);
    index_writer_free(builder->writer);
    merge_free(builder->merge);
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

void builder_set_begin(Builder *builder, gint64 origin, gint64 begin)
{
    Merge *merge = builder->merge;
    merge->has_begun = TRUE;
    merge->origin = origin;
    merge->facts.begin = begin;
    if (begin > 0)
        gaps_add(&merge->gaps, ANY_CPU, (Interval){0, begin});
}

void builder_add_warning(Builder *builder, const char *text)
{
    Text warning = string_pool_add(&builder->merge->strings, text);
    g_array_append_val(builder->warnings, warning);
}

/* Returns how many threads or processes have had the id, this one included. */
static guint32 count_life(GHashTable *lives, gint32 id)
{
    guint32 life = GPOINTER_TO_UINT(g_hash_table_lookup(lives, GINT_TO_POINTER(id))) + 1;
    g_hash_table_insert(lives, GINT_TO_POINTER(id), GUINT_TO_POINTER(life));
    return life;
}

static void describe_threads(Builder *builder)
{
    Merge *merge = builder->merge;
    g_autoptr(GHashTable) tid_lives = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pid_lives = g_hash_table_new(NULL, NULL);
    g_autofree guint32 *process_lives = g_new0(guint32, merge->tasks.process_count + 1);
    guint64 segments = 0;
    for (guint i = 0; i < merge->tasks.threads->len; i++) {
        const Task *task = merge->tasks.threads->pdata[i];
        Thread *thread = columns_thread(&builder->columns, i);
        gint32 pid = task->process ? task->process->pid : 0;
        guint32 process = task->process ? task->process->number : 0;
        if (!process_lives[process])
            process_lives[process] = count_life(pid_lives, pid);
        *thread = (Thread){
            .start = task->start,
            .end = task->end,
            .system_ns = task->system_ns,
            .blocks = task->blocks,
            .first_segment = segments,
            .segment_count = thread->segment_count,
            .pid = pid,
            .tid = task->tid,
            .name =
                task->given_name ? task->given_name : string_pool_add(&merge->strings, task->name),
            .process_name =
                string_pool_add(&merge->strings, task->process ? task->process->name : ""),
            .start_function = task->start_function,
            .command = process_knows_command(task->process) ? task->process->command : 0,
            .short_command =
                process_knows_command(task->process) ? task->process->short_command : 0,
            .parent_pid = task->process ? task->process->parent_pid : 0,
            .life = count_life(tid_lives, task->tid),
            .process = process,
            .process_life = process_lives[process],
            .parent = task->parent,
            .role = tasks_role(&merge->tasks, task),
            .is_housekeeper = runtimes_look_up(NAME_THREAD, task->name).is_housekeeper,
            .is_scheduled = task->is_scheduled,
            .has_no_sockets = task->process && task->process->has_no_sockets,
        };
        segments += thread->segment_count;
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
    gint64 left = ((Marker *)markers)[*(const guint32 *)a].start,
           right = ((Marker *)markers)[*(const guint32 *)b].start;
    return (left > right) - (left < right);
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
                (Thread *)builder->columns.threads->data, built);
    gboolean ok = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(built); i++) {
        ok = ok && index_writer_add_array(builder->writer, SECTION_PLOTS + i, built[i], error);
        g_array_unref(built[i]);
    }
    return ok;
}

static gboolean write_markers(Builder *builder, GError **error)
{
    Marker *markers = builder->columns.markers;
    guint32 count = builder->columns.marker_count;
    return index_writer_add_array(builder->writer, SECTION_CHANNELS, builder->merge->channels,
                                  error) &&
           index_writer_add_array(builder->writer, SECTION_SCENARIOS, builder->columns.scenarios,
                                  error) &&
           write_tracks(builder, markers, error) &&
           write_flows(builder, markers, builder->columns.has_type[MARKER_FLOW] ? count : 0,
                       error) &&
           write_plots(builder, markers, builder->columns.has_type[MARKER_COUNTER] ? count : 0,
                       error);
}

static gboolean write_details(Builder *builder, GError **error)
{
    Merge *merge = builder->merge;
    IndexWriter *writer = builder->writer;
    g_autoptr(GArray) gaps =
        occupancy_list_gaps(&merge->gaps, &merge->facts, merge->counters,
                            (CoreRuns){builder->columns.runs, builder->columns.first_runs});
    return index_writer_add_array(writer, SECTION_FRAMES, merge->stacks.frames, error) &&
           index_writer_add_array(writer, SECTION_STACKS, merge->stacks.nodes, error) &&
           index_writer_add_array(writer, SECTION_OBJECTS, merge->sites.objects, error) &&
           index_writer_add_array(writer, SECTION_SITES, merge->sites.sites, error) &&
           index_writer_add_array(writer, SECTION_COUNTERS, merge->counters, error) &&
           index_writer_add_array(writer, SECTION_GAPS, gaps, error);
}

gboolean builder_finish(Builder *builder, const char *fingerprint, GError **error)
{
    Merge *merge = builder->merge;
    IndexWriter *writer = builder->writer;
    occupancy_count_cores(&merge->gaps, &merge->facts);
    if (merge->now > YEAR || merge->now > MOST_CORE_YEARS * YEAR / MAX(merge->facts.cores, 1))
        return fail(error,
                    "the recording lasts over a year, or over %d years on all of its cores "
                    "together. Its times are damaged, or its traces have different clocks: open "
                    "one trace at a time.",
                    MOST_CORE_YEARS);
    merge_finish(merge);
    describe_threads(builder);
    return columns_fill(&builder->columns, merge, error) &&
           index_writer_add_array(writer, SECTION_THREADS, builder->columns.threads, error) &&
           write_markers(builder, error) && write_details(builder, error) &&
           index_writer_add_array(writer, SECTION_PROVIDERS, merge->providers, error) &&
           index_writer_add_array(writer, SECTION_WARNINGS, builder->warnings, error) &&
           index_writer_add(writer, SECTION_FACTS, &merge->facts, sizeof merge->facts, error) &&
           index_writer_add(writer, SECTION_STRINGS, merge->strings.block->str,
                            merge->strings.block->len, error) &&
           index_writer_commit(writer, fingerprint, error);
}
