#include "offline-data.h"

#include "api.h"
#include "viewer/analysis/reports/latency.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/output/output.h"
#include "viewer/timeline/runs.h"

enum { UTILIZATION_ROWS = 8000 };

/* For the Span tab. Spans that overlap are each walked again, so the work has a limit too. */
enum { MOST_EXPLAINED = 5000, MOST_EXPLAINING_WORK = 5000000 };

guint64 offline_data_count(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Interval range = selection->range;
    guint64 count = timeline_find_disk_request(timeline, range.to) -
                    timeline_find_disk_request(timeline, range.from);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        count += timeline_find_segment(timeline, thread, range.to) -
                 timeline_find_segment(timeline, thread, range.from);
    }
    for (guint32 core = 0; core < timeline->facts->cores; core++)
        count += runs_find(timeline, core, range.to) - runs_find(timeline, core, range.from);
    for (gsize i = 0; i < timeline->marker_count; i++)
        count += selection_has_marker(selection, &timeline->markers[i]);
    for (gsize i = 0; i < timeline->sample_count; i++)
        count += selection_has_sample(selection, &timeline->samples[i]);
    return count;
}

static void write_route(Request *request, const char *key, gboolean (*route)(Request *, GError **))
{
    json_begin_foreign(&request->json, key);
    route(request, NULL);
}

static void write_lanes(Request *request)
{
    const Selection *selection = &request->selection;
    Json *json = &request->json;
    json_open(json, "slices", '[');
    for (guint i = 0; i < selection->threads->len; i++)
        write_slices(request, selection_thread(selection, i));
    json_close(json, ']');
    json_open(json, "clusters", '[');
    for (gsize i = 0; i < request->tracks->track_count; i++) {
        const Track *track = &request->tracks->tracks[i];
        if (selection->is_shown[selection->timeline->channels[track->channel].thread])
            write_clusters(request, request->tracks, track);
    }
    json_close(json, ']');
}

static void note_stack(Tally *nodes, const Timeline *timeline, guint32 stack)
{
    for (; stack && tally_get(nodes, (TallyKey){{stack}})->count++ == 0;
         stack = timeline->nodes[stack].caller)
        continue;
}

/* "samples" are [thread, time, node], "nodes" [node, caller, frame], and "frames" [frame, {...}].
 */
static void write_stacks(Request *request)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    Json *json = &request->json;
    g_autoptr(Tally) nodes = tally_new(), frames = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        note_stack(nodes, timeline, walk.segment->stack);
        note_stack(nodes, timeline, walk.segment->other_stack);
    }
    json_open(json, "samples", '[');
    for (const Sample *sample = timeline->samples;
         sample < timeline->samples + timeline->sample_count; sample++) {
        if (selection_has_sample(selection, sample)) {
            json_integers(json, NULL, (gint64[]){sample->thread, sample->time, sample->stack}, 3);
            note_stack(nodes, timeline, sample->stack);
        }
    }
    json_close(json, ']');
    json_open(json, "nodes", '[');
    for (guint i = 0; i < nodes->entries->len; i++) {
        guint32 node = ((const TallyEntry *)nodes->entries->pdata[i])->key.parts[0];
        json_integers(json, NULL,
                      (gint64[]){node, timeline->nodes[node].caller, timeline->nodes[node].frame},
                      3);
        tally_get(frames, (TallyKey){{timeline->nodes[node].frame}});
    }
    json_close(json, ']');
    json_open(json, "frames", '[');
    for (guint i = 0; i < frames->entries->len; i++) {
        guint32 frame = ((const TallyEntry *)frames->entries->pdata[i])->key.parts[0];
        json_open(json, NULL, '[');
        json_integer(json, NULL, frame);
        write_frame(request, &timeline->frames[frame]);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_report(Json *json, const Report *report, Selection selection, int state)
{
    selection.options.state = state;
    selection.options.noise_percent = 0.1;
    selection.options.interval = (selection.range.to - selection.range.from) / UTILIZATION_ROWS + 1;
    g_autoptr(Table) table = report->make(&selection);
    Document document = {report->name, &selection, table};
    g_autofree char *key =
        g_strjoin(":", report->name, state == ANY_STATE ? NULL : state_names[state], NULL);
    json_open(json, key, '{');
    json_begin_foreign(json, "table");
    output_json(json->out, &document);

    g_autofree char *csv = NULL;
    size_t size;
    FILE *stream = open_memstream(&csv, &size);
    output_csv(stream, &document);
    fclose(stream);
    json_text(json, "csv", csv);
    json_close(json, '}');
}

static void write_reports(Json *json, const Selection *selection)
{
    json_open(json, "reports", '{');
    for (const Report *report = reports; report->name; report++) {
        if (report->make == report_blocking) {
            for (int state = 0; state < STATES; state++)
                write_report(json, report, *selection, state);
        } else if (report->make != report_segments && report->make != report_critical_path) {
            write_report(json, report, *selection, ANY_STATE);
        }
    }
    json_close(json, '}');
}

/* Returns the work that it took. */
static gint64 write_explanation(Json *json, const DelayContext *context, const Kind *kind,
                                const Marker *span, const Delays *typical)
{
    static const char *const shown[] = {"verdict",       "extra_ns",   "percent",
                                        "slow_ns",       "typical_ns", "cause",
                                        "description",   "longest_ns", "longest_duration_ns",
                                        "longest_thread"};
    g_autoptr(Tail) tail = tail_compare(context, kind, &span, 1, typical);
    g_autoptr(Table) table = latency_table_new();
    g_autofree char *id = span_id(context->timeline, span);
    latency_table_add(table, tail, GROUP_ONE);
    json_open(json, id, '[');
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        json_open(json, NULL, '{');
        for (gsize i = row > 0; i < G_N_ELEMENTS(shown); i++)
            json_cell(json, shown[i], cells[table_column(table, shown[i])]);
        json_close(json, '}');
    }
    json_close(json, ']');
    return tail->slow->work;
}

static int compare_sizes(const void *a, const void *b)
{
    guint left = (*(Kind *const *)a)->sorted->len, right = (*(Kind *const *)b)->sorted->len;
    return (left > right) - (left < right);
}

/* Each kind gets an equal part of what the kinds with fewer spans have left, for its slowest. */
static void write_explanations(Json *json, const Selection *selection)
{
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    g_autoptr(DelayContext) context = delay_context_new(selection);
    g_ptr_array_sort(kinds, compare_sizes);
    gint64 spans_left = MOST_EXPLAINED, work_left = MOST_EXPLAINING_WORK;
    json_open(json, "explanations", '{');
    for (guint i = 0; i < kinds->len && spans_left > 0; i++) {
        const Kind *kind = kinds->pdata[i];
        guint finished = kind->sorted->len, all = finished + kind->unfinished->len;
        gint64 count = MIN(all, MAX(spans_left / (kinds->len - i), 1)),
               work_end = work_left - work_left / (kinds->len - i);
        g_autoptr(Delays) typical = tail_sum_peers(context, kind);
        for (guint j = 0; j < count && (j == 0 || work_left > work_end); j++, spans_left--)
            work_left -= write_explanation(json, context, kind,
                                           j < finished ? kind_at(kind, finished - 1 - j)->span
                                                        : kind->unfinished->pdata[j - finished],
                                           j < finished ? typical : NULL);
    }
    json_close(json, '}');
}

void offline_data_write(FILE *out, const Selection *selection)
{
    g_autoptr(Api) api = api_new(selection, NULL);
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    Request request = api_whole_request(api, out, query);
    json_open(&request.json, NULL, '{');
    write_route(&request, "recording", route_recording);
    write_route(&request, "scenarios", route_scenarios);
    write_route(&request, "cores", route_cores);
    write_route(&request, "disks", route_disks);
    write_route(&request, "path", route_path);
    write_route(&request, "manual", route_manual);
    write_route(&request, "counters", route_counters);
    write_route(&request, "flows", route_flows);
    write_route(&request, "durations", route_durations);
    write_explanations(&request.json, selection);
    write_lanes(&request);
    write_stacks(&request);
    write_shown_names(&request);
    write_reports(&request.json, selection);
    json_close(&request.json, '}');
}
