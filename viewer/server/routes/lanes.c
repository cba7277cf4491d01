/* The routes "lanes" and "scenarios": segments and markers, merged to suit the pixels. */
#include "query.h"
#include "request.h"
#include "viewer/timeline/index/workers.h"
#include "viewer/timeline/totals.h"

/* Instants are drawn as glyphs, which need more room than a span. */
enum { SPAN_PIXELS = 3, INSTANT_PIXELS = 32 };

enum { REMEMBERED_MARKERS = 31 };

void open_item(Json *json, Interval time, guint64 count)
{
    json_open(json, NULL, '{');
    json_integer(json, "start_ns", time.from);
    json_integer(json, "duration_ns", time.to - time.from);
    json_integer(json, "count", (gint64)count);
}

void write_cause(Request *request, const Segment *segment)
{
    const Timeline *timeline = request->selection.timeline;
    const WaitSite *site = &timeline->sites[segment->site];
    const Thread *other = timeline_thread(timeline, segment->other);
    Json *json = &request->json;
    json_cell(json, "core", cell_if(segment->core >= 0, cell_integer(segment->core)));
    json_cell(json, "api", cell_name(timeline_text(timeline, site->api)));
    json_cell(json, "object",
              cell_name(timeline_name(timeline, timeline->objects[site->object].name)));
    json_cell(
        json, "function",
        cell_name(timeline_name(timeline, timeline_own_frame(timeline, segment->stack)->function)));
    json_text(json, "cause", cause_names[segment->cause]);
    if (other)
        write_thread(request, "other", other);
}

/*
 * A lane's items repeat themselves, and to copy what was written is far cheaper than to write it.
 */
typedef struct {
    const Segment *segment;
    JsonPassage passage;
} WrittenSegment;

typedef struct {
    const Marker *marker;
    JsonPassage passage;
} WrittenMarker;

static gboolean are_segments_alike(const Segment *one, const Segment *other)
{
    return one->core == other->core && one->cause == other->cause && one->site == other->site &&
           one->stack == other->stack && one->other == other->other &&
           one->other_stack == other->other_stack;
}

static void write_segment(Request *request, const Segment *segment, WrittenSegment *last)
{
    Json *json = &request->json;
    if (last->segment && are_segments_alike(last->segment, segment) &&
        json_repeat(json, last->passage))
        return;
    gsize from = json_position(json);
    write_cause(request, segment);
    json_integer(json, "stack_id", segment->stack);
    json_integer(json, "other_stack_id", segment->other_stack);
    *last = (WrittenSegment){segment, {from, json_position(json)}};
}

static gboolean are_markers_alike(const Marker *one, const Marker *other)
{
    return one->text == other->text && one->format == other->format && one->type == other->type &&
           one->importance == other->importance && one->category == other->category &&
           one->is_open == other->is_open && one->is_cut == other->is_cut;
}

static void write_marker(Request *request, const Marker *marker, WrittenMarker *last)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    if (last->marker && are_markers_alike(last->marker, marker) && json_repeat(json, last->passage))
        return;
    gsize from = json_position(json);
    json_text(json, "type", marker_type_names[marker->type]);
    json_text(json, "importance", cv_importance_name(marker->importance));
    json_integer(json, "category", marker->category);
    json_text(json, "text", timeline_text(timeline, marker->text));
    json_text(json, "format", timeline_text(timeline, marker->format));
    json_cell(json, "open", cell_boolean(marker->is_open));
    json_cell(json, "cut", cell_boolean(marker->is_cut));
    *last = (WrittenMarker){marker, {from, json_position(json)}};
}

void write_slices(Request *request, const Thread *thread)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    totals_slice(timeline, thread, request->selection.range, request_resolution(request, 1),
                 slices);
    WrittenSegment written[STATES] = {0};
    json_open(json, NULL, '[');
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        const Segment *segment = &timeline->segments[slice->first_segment];
        if (slice->time.from == slice->time.to)
            continue;
        open_item(json, slice->time, slice->count);
        if (slice->count == 1)
            write_segment(request, segment, &written[segment->state]);
        json_open(json, "states", '{');
        for (int state = 0; state < STATES; state++)
            if (slice->totals.ns[state] > 0)
                json_integer(json, state_names[state], slice->totals.ns[state]);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

void write_clusters(Request *request, const Tracks *tracks, const Track *track)
{
    Json *json = &request->json;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    tracks_cluster(tracks, track, request->selection.range,
                   request_resolution(request, track->has_spans ? SPAN_PIXELS : INSTANT_PIXELS),
                   clusters);
    WrittenMarker written[REMEMBERED_MARKERS] = {0};
    json_open(json, NULL, '[');
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        open_item(json, cluster->time, cluster->count);
        if (cluster->count > 1 || cluster->marker->type == MARKER_FLOW)
            json_integers(json, "own",
                          (gint64[]){cluster->marker->start, cluster->marker->duration}, 2);
        write_marker(request, cluster->marker,
                     &written[cluster->marker->text % REMEMBERED_MARKERS]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

typedef struct {
    const Request *request;
    LaneWriter writer;
    void *data;
    GString **texts;
} Lanes;

static void make_lane(gsize number, void *data)
{
    const Lanes *lanes = data;
    Request request = *lanes->request;
    /* The pixels bound a lane's size. */
    request.json = (Json){.text = lanes->texts[number] = g_string_new(NULL)};
    lanes->writer(&request, number, lanes->data);
}

void write_side_by_side(Request *request, const char *key, gsize count, LaneWriter writer,
                        void *data)
{
    g_autofree GString **texts = g_new(GString *, count);
    workers_run(count, make_lane, &(Lanes){request, writer, data, texts});
    Json *json = &request->json;
    json_open(json, key, '[');
    for (gsize i = 0; i < count; i++) {
        json_verbatim(json, texts[i]->str, texts[i]->len);
        g_string_free(texts[i], TRUE);
    }
    json_close(json, ']');
}

static void write_thread_lane(Request *request, gsize number, void *threads)
{
    write_slices(request, &request->selection.timeline->threads[((guint32 *)threads)[number]]);
}

static void write_track_lane(Request *request, gsize number, void *tracks)
{
    write_clusters(request, request->tracks, &request->tracks->tracks[((guint32 *)tracks)[number]]);
}

gboolean route_lanes(Request *request, GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    g_autoptr(GArray) threads =
        query_get_numbers(request->query, "threads", timeline->thread_count, error);
    g_autoptr(GArray) tracks =
        threads ? query_get_numbers(request->query, "tracks", request->tracks->track_count, error)
                : NULL;
    if (!tracks)
        return FALSE;

    Json *json = &request->json;
    json_open(json, NULL, '{');
    write_side_by_side(request, "threads", threads->len, write_thread_lane, threads->data);
    write_side_by_side(request, "tracks", tracks->len, write_track_lane, tracks->data);
    json_close(json, '}');
    return TRUE;
}

gboolean route_scenarios(Request *request, G_GNUC_UNUSED GError **error)
{
    json_open(&request->json, NULL, '[');
    for (gsize i = 0; i < request->scenarios->track_count; i++)
        write_clusters(request, request->scenarios, &request->scenarios->tracks[i]);
    json_close(&request->json, ']');
    return TRUE;
}
