#include "load.h"

#include <signal.h>
#include <unistd.h>

#include "cache.h"
#include "viewer/format/directory.h"

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};
static Progress until_signal;

static void note_signal(int number)
{
    until_signal.interruption = number;
}

static Timeline *merge_in(const char *scratch, const char *recording, GraphOptions options,
                          GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) traces = staging_prepare(recording, scratch, warnings, error);
    g_autofree char *throwaway = g_build_filename(scratch, "index", NULL);
    options.warnings = warnings;
    options.index_path = options.index_path ? options.index_path : throwaway;
    gboolean ok = traces && graph_run(traces, &options, error);
    if (!ok && traces && !options.progress->interruption && staging_drop_cut(traces, warnings) &&
        traces->len > 0) {
        g_clear_error(error);
        ok = graph_run(traces, &options, error);
    }
    return ok ? timeline_open(options.index_path, NULL, error) : NULL;
}

static Timeline *merge(const char *recording, const GraphOptions *options, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("cvviz-read-XXXXXX", error);
    Timeline *timeline = scratch ? merge_in(scratch, recording, *options, error) : NULL;
    if (scratch)
        directory_remove(scratch);
    return timeline;
}

/* Ctrl-C takes effect once the scratch files have gone. */
static Timeline *merge_until_signal(const char *recording, GraphOptions options, GError **error)
{
    struct sigaction before[G_N_ELEMENTS(fatal_signals)];
    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }

    options.progress = &until_signal;
    Timeline *timeline = merge(recording, &options, error);

    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &before[i], NULL);
    if (until_signal.interruption)
        raise(until_signal.interruption);
    return timeline;
}

Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error)
{
    g_autofree char *fingerprint = cache_fingerprint(recording);
    g_autofree char *cached = options->use_cache ? cache_index_path(recording) : NULL;
    g_autoptr(GError) unusable = NULL;
    Timeline *timeline = cached ? timeline_open(cached, fingerprint, &unusable) : NULL;
    if (timeline)
        return timeline;
    if (unusable && unusable->domain != G_FILE_ERROR)
        unlink(cached);

    GraphOptions graph = {options->plugin_path, cached,   fingerprint, NULL,
                          options->progress,    recording};
    timeline = graph.progress ? merge(recording, &graph, error)
                              : merge_until_signal(recording, graph, error);
    if (timeline && cached)
        cache_register(cached, recording);
    return timeline;
}
