#include "load.h"

#include <signal.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/read/direct/read-ahead.h"
#include "viewer/timeline/index/builder.h"
#include "viewer/timeline/index/cache.h"

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};
static Progress *_Atomic until_signal;

static void note_signal(int number)
{
    until_signal->interruption = number;
}

static gboolean feed_builder(Builder *builder, DirectReader *reader, Progress *progress)
{
    g_autoptr(ReadAhead) ahead = read_ahead_new(reader);
    for (const EventBlock *block; !progress->interruption && (block = read_ahead_next(ahead));) {
        for (gsize i = 0; i < block->count; i++) {
            event_block_prefetch(block, i);
            builder_add(builder, &block->events[i]);
        }
        progress->reached = builder_now(builder);
    }
    return !progress->interruption;
}

static gboolean merge_directly(DirectReader *reader, const GraphOptions *options, GError **error)
{
    g_autoptr(Builder) builder = builder_new(options->index_path, error);
    if (!builder)
        return FALSE;
    if (!feed_builder(builder, reader, options->progress))
        return fail(error, "the reading was interrupted");
    options->progress->is_indexing = TRUE;
    g_autoptr(GPtrArray) warnings = direct_reader_list_warnings(reader);
    for (guint i = 0; i < warnings->len; i++)
        builder_add_warning(builder, warnings->pdata[i]);
    return builder_finish(builder, options->fingerprint, error);
}

/*
 * Suggests the direct reader only if it can open the recording. Its refusal suggests babeltrace2,
 * so the two messages would otherwise point to each other.
 */
static void add_remedy(const char *recording, GError **error)
{
    if (!error || !*error || !g_str_has_prefix((*error)->message, "babeltrace2 cannot"))
        return;
    g_autoptr(DirectReader) reader = direct_reader_open(recording, NULL);
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf(
        "%s%s %s", cause, g_str_has_suffix(cause, ".") ? "" : ".",
        reader
            ? "For a damaged recording, try --reader direct."
            : "If this is a copy, copy it again. Otherwise move the damaged stream's file out of "
              "the directory, to read the others.");
}

static gboolean merge_by_plugin(const char *recording, const char *scratch, GraphOptions options,
                                GError **error)
{
    /* babeltrace2 must be used by one thread at a time. */
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Coverage) coverage = coverage_new();
    g_autoptr(GArray) traces = staging_prepare(recording, scratch, coverage, warnings, error);
    options.coverage = coverage;
    options.warnings = warnings;
    gboolean ok = traces && graph_run(traces, &options, error);
    if (!ok && traces && !options.progress->interruption && staging_drop_cut(traces, warnings) &&
        traces->len > 0) {
        g_clear_error(error);
        ok = graph_run(traces, &options, error);
    }
    if (!ok && !options.progress->interruption)
        add_remedy(recording, error);
    return ok;
}

static gboolean merge_with(const LoadOptions *load, const char *recording, const char *scratch,
                           const GraphOptions *options, GError **error)
{
    ReaderChoice choice = load->reader;
    if (load->follower)
        return follower_write_index(load->follower, recording, options->index_path,
                                    options->progress, error);
    if (choice == READER_BABELTRACE)
        return merge_by_plugin(recording, scratch, *options, error);
    g_autoptr(GError) cause = NULL;
    g_autoptr(DirectReader) reader = direct_reader_open(recording, &cause);
    if (reader)
        return merge_directly(reader, options, error);
    if (choice == READER_ANY && g_error_matches(cause, CV_ERROR, CV_ERROR_REFUSED))
        return merge_by_plugin(recording, scratch, *options, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

/* The index is left at `options.index_path`, unless that is NULL. */
static Timeline *merge(const LoadOptions *load, const char *recording, GraphOptions options,
                       GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("cvviz-read-XXXXXX", error);
    if (!scratch)
        return NULL;
    const char *cached = options.index_path;
    g_autofree char *draft =
        cached ? cache_draft_path(cached) : g_build_filename(scratch, "index", NULL);
    options.index_path = draft;
    Timeline *timeline = merge_with(load, recording, scratch, &options, error)
                             ? timeline_open(draft, NULL, error)
                             : NULL;
    if (timeline && cached)
        cache_keep(draft, cached, recording);
    unlink(draft);
    directory_remove(scratch);
    return timeline;
}

void load_until_signal(Progress *progress, void (*job)(void *data), void *data)
{
    until_signal = progress;
    struct sigaction before[G_N_ELEMENTS(fatal_signals)];
    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }

    job(data);

    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &before[i], NULL);
    until_signal = NULL;
    if (progress->interruption)
        raise(progress->interruption);
}

Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error)
{
    /*
     * The reader is part of the fingerprint, so --reader never gets an index that the other made.
     */
    g_autofree char *contents = cache_fingerprint(recording, options->plugin_path);
    g_autofree char *fingerprint = g_strdup_printf("%s %d", contents, options->reader);
    g_autofree char *cached =
        options->use_cache && !options->follower ? cache_index_path(recording) : NULL;
    Timeline *timeline = cached ? timeline_open(cached, fingerprint, NULL) : NULL;
    if (timeline)
        return timeline;

    Progress unwatched = {0};
    GraphOptions graph = {options->plugin_path,
                          cached,
                          fingerprint,
                          NULL,
                          options->progress ? options->progress : &unwatched,
                          recording,
                          NULL};
    return merge(options, recording, graph, error);
}
