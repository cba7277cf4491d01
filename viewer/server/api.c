#include "api.h"

#include <string.h>

#include "viewer/format/error.h"
#include "viewer/server/routes/query.h"

enum { MAX_PIXELS = 16384 };

/* The markers that a query's provider file keeps. It is reference-counted, and never changes. */
typedef struct {
    char *text;
    Providers *providers;
    ChannelView *channels;
    Tracks tracks;
} Filter;

struct Api {
    const Selection *selection;
    Timeline short_view; /* for a query with names=short */
    char *const *source_map;
    Tracks tracks, scenarios;
    GMutex lock;
    Filter *last_filter; /* under the lock: laying out tracks takes a pass over all markers */
};

static void lay_out_tracks(Tracks *tracks, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    tracks_build(tracks, timeline->markers, timeline->channels, timeline->channel_count,
                 selection_keeps_marker, selection);
}

static void filter_clear(void *data)
{
    Filter *filter = data;
    g_free(filter->text);
    cv_providers_free(filter->providers);
    g_free(filter->channels);
    tracks_clear(&filter->tracks);
}

static void filter_unref(Filter *filter)
{
    g_atomic_rc_box_release_full(filter, filter_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_unref)

static Filter *filter_new(Selection selection, const char *text, GError **error)
{
    struct cv_providers_error mistake;
    Providers *providers = cv_providers_parse(text, strlen(text), &mistake);
    if (!providers) {
        fail_usage(error, "%s", mistake.message);
        return NULL;
    }
    Filter *filter = g_atomic_rc_box_new0(Filter);
    filter->text = g_strdup(text);
    filter->providers = providers;
    filter->channels = selection.channels = selection_view_channels(selection.recording, providers);
    lay_out_tracks(&filter->tracks, &selection);
    return filter;
}

static gboolean check_wanted(const Cancellation *cancellation, GError **error)
{
    return !cancellation_is_requested(cancellation) || fail(error, "the request was cancelled");
}

/* A filter is shared with later requests, so one that has been begun is finished. */
static Filter *get_filter(Api *api, const char *text, const Cancellation *cancellation,
                          GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&api->lock);
    if (!check_wanted(cancellation, error))
        return NULL;
    if (!api->last_filter || !g_str_equal(api->last_filter->text, text)) {
        g_clear_pointer(&api->last_filter, filter_unref);
        api->last_filter = filter_new(*api->selection, text, error);
    }
    return api->last_filter ? g_atomic_rc_box_acquire(api->last_filter) : NULL;
}

Api *api_new(const Selection *selection, char *const *source_map)
{
    const Timeline *timeline = selection->timeline;
    Api *api = g_new(Api, 1);
    *api = (Api){.selection = selection, .source_map = source_map, .tracks = timeline->tracks};
    g_mutex_init(&api->lock);
    api->short_view = *timeline;
    api->short_view.short_names = timeline->short_names ? g_hash_table_ref(timeline->short_names)
                                  : selection->keeps_full_names
                                      ? g_hash_table_new(g_str_hash, g_str_equal)
                                      : timeline_shorten_names(&timeline, 1);
    if (selection->providers)
        lay_out_tracks(&api->tracks, selection);
    tracks_build(&api->scenarios, timeline->scenarios,
                 &(Channel){.marker_count = timeline->scenario_count}, 1, NULL, NULL);
    return api;
}

void api_free(Api *api)
{
    if (!api)
        return;
    g_clear_pointer(&api->last_filter, filter_unref);
    g_mutex_clear(&api->lock);
    g_hash_table_unref(api->short_view.short_names);
    tracks_clear(&api->tracks);
    tracks_clear(&api->scenarios);
    g_free(api);
}

Request api_whole_request(const Api *api, FILE *out, GHashTable *query)
{
    return (Request){.selection = *api->selection,
                     .bounds = api->selection->range,
                     .tracks = &api->tracks,
                     .scenarios = &api->scenarios,
                     .source_map = api->source_map,
                     .query = query,
                     .json = {.out = out},
                     .content_type = "application/json"};
}

/* `marks` comes with the threads to hide, and becomes the selection's `is_shown`. */
static void hide_threads(Selection *selection, guint8 *marks, GArray *threads)
{
    for (gsize i = 0; i < selection->timeline->thread_count; i++)
        marks[i] = selection->is_shown[i] && !marks[i];
    for (guint i = 0; i < selection->threads->len; i++)
        if (marks[g_array_index(selection->threads, guint32, i)])
            g_array_append_val(threads, g_array_index(selection->threads, guint32, i));
    selection->is_shown = marks;
    selection->threads = threads;
}

static gboolean dispatch(Request *request, const char *path, GError **error)
{
    static const struct {
        const char *name;
        gboolean (*answer)(Request *request, GError **error);
    } routes[] = {
        {"recording", route_recording}, {"lanes", route_lanes},
        {"scenarios", route_scenarios}, {"cores", route_cores},
        {"disks", route_disks},         {"segment", route_segment},
        {"source", route_source},       {"counters", route_counters},
        {"flows", route_flows},         {"path", route_path},
        {"manual", route_manual},       {"providers", route_providers},
        {"names", route_names},         {"report/", route_report},
        {"durations", route_durations}, {"chosen", route_chosen},
        {"sums", route_sums},           {"overlaps", route_overlaps},
        {"charts", route_charts},       {"place", route_place},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        const char *name = routes[i].name;
        if (g_str_has_suffix(name, "/") ? g_str_has_prefix(path, name) : g_str_equal(path, name)) {
            request->argument = path + strlen(name);
            return routes[i].answer(request, error);
        }
    }
    g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, "there is no such route");
    return FALSE;
}

const char *api_answer(Api *api, const char *route, GHashTable *query,
                       const Cancellation *cancellation, FILE *out, GError **error)
{
    Request request = api_whole_request(api, out, query);
    Selection *selection = &request.selection;
    selection->cancellation = cancellation;
    if (g_strcmp0(query_get_text(query, "names"), "short") == 0)
        selection->timeline = &api->short_view;
    gint64 pixels = 1000;
    g_autofree guint8 *marks = g_new0(guint8, selection->timeline->thread_count);
    if (!query_get_range(query, &selection->range, error) ||
        !query_get_integer(query, "pixels", (Interval){1, MAX_PIXELS}, &pixels, error) ||
        !query_get_set(query, "hide", selection->timeline->thread_count, marks, error))
        return NULL;
    request.pixel = MAX((selection->range.to - selection->range.from) / pixels, 1);
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(guint32));
    hide_threads(selection, marks, threads);

    const char *providers = query_get_text(query, "providers");
    g_autoptr(Filter) filter = providers ? get_filter(api, providers, cancellation, error) : NULL;
    if (providers && !filter)
        return NULL;
    if (filter) {
        selection->providers = filter->providers;
        selection->channels = filter->channels;
        request.tracks = &filter->tracks;
    }
    return dispatch(&request, route, error) && check_wanted(cancellation, error)
               ? request.content_type
               : NULL;
}
