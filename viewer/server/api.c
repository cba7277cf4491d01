#include "api.h"

#include <string.h>

#include "query.h"
#include "viewer/analysis/reports.h"
#include "viewer/format/error.h"
#include "viewer/output/json-writer.h"
#include "viewer/output/output.h"
#include "viewer/timeline/totals.h"

enum { MAX_PIXELS = 16384 };

struct Api {
    const Selection *selection;
    Tracks tracks;
};

Api *api_new(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Api *api = g_new(Api, 1);
    *api = (Api){selection, timeline->tracks};
    if (selection->providers)
        tracks_build(&api->tracks, timeline->markers, timeline->channels, timeline->channel_count,
                     selection_keeps_marker, selection);
    return api;
}

void api_free(Api *api)
{
    if (api)
        tracks_clear(&api->tracks);
    g_free(api);
}

static void write_thread(Json *json, const char *key, const Timeline *timeline,
                         const Thread *thread)
{
    json_open(json, key, '{');
    json_integer(json, "thread", thread - timeline->threads);
    json_integer(json, "pid", thread->pid);
    json_integer(json, "tid", thread->tid);
    json_integer(json, "life", thread->life);
    json_text(json, "name", timeline_text(timeline, thread->name));
    json_text(json, "process", timeline_text(timeline, thread->process_name));
    json_text(json, "role", role_names[thread->role]);
    json_close(json, '}');
}

static void write_track(Json *json, const Api *api, const Track *track)
{
    const Selection *selection = api->selection;
    const Channel *channel = &selection->timeline->channels[track->channel];
    if (!selection->is_shown[channel->thread])
        return;
    json_open(json, NULL, '{');
    json_integer(json, "track", track - api->tracks.tracks);
    json_integer(json, "channel", track->channel);
    json_integer(json, "thread", channel->thread);
    json_text(json, "provider", selection->channels[track->channel].provider);
    json_text(json, "series", timeline_text(selection->timeline, channel->series));
    json_cell(json, "spans", cell_boolean((gboolean)track->has_spans));
    json_close(json, '}');
}

static void answer_recording(const Api *api, Json *json)
{
    const Selection *selection = api->selection;
    g_autofree char *command = recording_command(selection->recording);
    json_open(json, NULL, '{');
    json_text(json, "directory", selection->recording->path);
    json_text(json, "command", command);
    json_text(json, "capture", recording_capture(selection->recording));
    json_integer(json, "cores", recording_cores(selection->recording));
    json_integer(json, "from_ns", selection->range.from);
    json_integer(json, "to_ns", selection->range.to);
    json_texts(json, "warnings", (const char *const *)selection->warnings->pdata,
               selection->warnings->len);
    json_open(json, "threads", '[');
    for (guint i = 0; i < selection->threads->len; i++)
        write_thread(json, NULL, selection->timeline, selection_thread(selection, i));
    json_close(json, ']');
    json_open(json, "tracks", '[');
    for (gsize i = 0; i < api->tracks.track_count; i++)
        write_track(json, api, &api->tracks.tracks[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void open_item(Json *json, Interval time, guint64 count)
{
    json_open(json, NULL, '{');
    json_integer(json, "start_ns", time.from);
    json_integer(json, "duration_ns", time.to - time.from);
    json_integer(json, "count", (gint64)count);
}

static void write_cause(Json *json, const Timeline *timeline, const Segment *segment)
{
    const WaitSite *site = &timeline->sites[segment->site];
    const Thread *other = timeline_thread(timeline, segment->other);
    json_cell(json, "core", cell_if(segment->core >= 0, cell_integer(segment->core)));
    json_cell(json, "api", cell_name(timeline_text(timeline, site->api)));
    json_cell(json, "object",
              cell_name(timeline_text(timeline, timeline->objects[site->object].name)));
    json_cell(
        json, "function",
        cell_name(timeline_text(timeline, timeline_own_frame(timeline, segment->stack)->function)));
    json_text(json, "cause", cause_names[segment->cause]);
    if (other)
        write_thread(json, "other", timeline, other);
}

static void write_slices(Json *json, const Timeline *timeline, const Thread *thread, Interval range,
                         gint64 resolution)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    totals_slice(timeline, thread, range, resolution, slices);
    json_open(json, NULL, '[');
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);

        open_item(json, slice->time, slice->count);
        if (slice->count == 1)
            write_cause(json, timeline, &timeline->segments[slice->first_segment]);
        json_open(json, "states", '{');
        for (int state = 0; state < STATES; state++)
            if (slice->totals.ns[state] > 0)
                json_integer(json, state_names[state], slice->totals.ns[state]);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_clusters(Json *json, const Api *api, const Track *track, Interval range,
                           gint64 resolution)
{
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    tracks_cluster(&api->tracks, track, range, resolution, clusters);
    json_open(json, NULL, '[');
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        open_item(json, cluster->time, cluster->count);
        json_text(json, "type", marker_type_names[cluster->marker->type]);
        json_text(json, "importance", cv_importance_name(cluster->marker->importance));
        json_integer(json, "category", cluster->marker->category);
        json_text(json, "text", timeline_text(api->selection->timeline, cluster->marker->text));
        json_cell(json, "open", cell_boolean(cluster->marker->is_open));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static gboolean answer_lanes(const Api *api, GHashTable *query, Json *json, GError **error)
{
    /* Instants are drawn as glyphs, which need more room than a segment or a span. */
    enum { SPAN_PIXELS = 3, INSTANT_PIXELS = 24 };
    const Timeline *timeline = api->selection->timeline;
    Interval range = api->selection->range;
    gint64 pixels = 1000;
    if (!query_get_range(query, &range, error) ||
        !query_get_integer(query, "pixels", (Interval){1, MAX_PIXELS}, &pixels, error))
        return FALSE;
    g_autoptr(GArray) threads = query_get_numbers(query, "threads", timeline->thread_count, error);
    g_autoptr(GArray) tracks =
        threads ? query_get_numbers(query, "tracks", api->tracks.track_count, error) : NULL;
    if (!tracks)
        return FALSE;

    gint64 pixel = (range.to - range.from) / pixels;
    json_open(json, NULL, '{');
    json_open(json, "threads", '[');
    for (guint i = 0; i < threads->len; i++)
        write_slices(json, timeline, &timeline->threads[g_array_index(threads, guint32, i)], range,
                     pixel);
    json_close(json, ']');
    json_open(json, "tracks", '[');
    for (guint i = 0; i < tracks->len; i++) {
        const Track *track = &api->tracks.tracks[g_array_index(tracks, guint32, i)];
        write_clusters(json, api, track, range,
                       MAX(pixel, 1) * (track->has_spans ? SPAN_PIXELS : INSTANT_PIXELS));
    }
    json_close(json, ']');
    json_close(json, '}');
    return TRUE;
}

static gboolean answer_report(const Api *api, const char *name, GHashTable *query, FILE *out,
                              GError **error)
{
    Selection narrowed = *api->selection;
    const Report *report = report_find(name, error);
    if (!report || !query_get_range(query, &narrowed.range, error))
        return FALSE;
    g_autoptr(Table) table = report->make(&narrowed);
    output_json(out, &(Document){report->name, &narrowed, table});
    return TRUE;
}

gboolean api_answer(const Api *api, const char *route, GHashTable *query, FILE *out, GError **error)
{
    Json json = {.out = out};
    if (g_str_equal(route, "recording")) {
        answer_recording(api, &json);
        return TRUE;
    }
    if (g_str_equal(route, "lanes"))
        return answer_lanes(api, query, &json, error);
    if (g_str_has_prefix(route, "report/"))
        return answer_report(api, route + strlen("report/"), query, out, error);
    g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, "there is no such route");
    return FALSE;
}
