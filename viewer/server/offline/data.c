#include "data.h"

#include "tables.h"
#include "viewer/analysis/reports/latency.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/format/units.h"
#include "viewer/server/api.h"

/* The columns of each compact lane and flame chart, and of all charts together. */
enum { LANE_COLUMNS = 2000, CHART_COLUMNS = 100000 };

/* For the Span tab. Spans that overlap are each walked again, so the work has a limit too. */
enum { MOST_EXPLAINED = 5000, MOST_EXPLAINING_WORK = 5000000 };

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

/* "overlaps": by channel, for those that are drawn compact. */
static void write_compact_lanes(Request request)
{
    const Tracks *tracks = request.tracks;
    request.pixel = (request.bounds.to - request.bounds.from) / LANE_COLUMNS / 2 + 1;
    json_open(&request.json, "overlaps", '{');
    for (gsize i = 0, rows = 0; i < tracks->track_count; i++) {
        guint32 channel = tracks->tracks[i].channel;
        rows = (i > 0 && channel == tracks->tracks[i - 1].channel ? rows : 0) +
               tracks->tracks[i].has_spans;
        if (rows != MOST_SPAN_ROWS + 1)
            continue;
        g_autofree char *key = g_strdup_printf("%u", channel);
        json_begin_foreign(&request.json, key);
        write_overlaps(&request, channel);
    }
    json_close(&request.json, '}');
}

static void write_charts(Request request)
{
    const Selection *selection = &request.selection;
    double lives = 0;
    for (guint i = 0; i < selection->threads->len; i++) {
        Interval life = {selection_thread(selection, i)->start,
                         selection_thread(selection, i)->end};
        lives += selection_clip(selection, &life) ? (double)(life.to - life.from) : 0;
    }
    request.pixel = MAX((request.bounds.to - request.bounds.from) / LANE_COLUMNS,
                        (gint64)(lives / CHART_COLUMNS)) /
                        2 +
                    1;
    json_open(&request.json, "charts", '[');
    for (guint i = 0; i < selection->threads->len; i++)
        write_chart(&request, selection_thread(selection, i), MOST_CHART_ROWS);
    json_close(&request.json, ']');
}

static void write_flows(Request *request, const Budget *budget)
{
    enum { MOST_FLOWS = 100000 };
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    json_open(&request->json, "flows", '[');
    for (gsize i = 0, count = 0; i < timeline->flow_count; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (flow->receiver && selection->is_shown[flow->receiver - 1] &&
            selection_has_marker(selection, flow) && budget_touches(budget, marker_time(flow)) &&
            (!budget->pixel || count++ < MOST_FLOWS))
            write_flow(request, flow);
    }
    json_close(&request->json, ']');
}

static void note_stack(Tally *nodes, const Timeline *timeline, guint32 stack)
{
    for (; stack && tally_get(nodes, (TallyKey){{stack}})->count++ == 0;
         stack = timeline->nodes[stack].caller)
        continue;
}

/*
 * "samples" are [thread, time, node], "nodes" [node, caller, frame], and "frames" [frame, {...}].
 */
static void write_stacks(Request *request, const Budget *budget)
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
        if (selection_has_sample(selection, sample) &&
            budget_touches(budget, (Interval){sample->time, sample->time})) {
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

/* NULL if nothing has merged. */
static char *describe_budget(const Budget *budget)
{
    g_autofree char *pixel = units_format_time(budget->pixel);
    return budget->pixel
               ? g_strdup_printf(
                     "To fit in one page, the lanes merge what is shorter than %s, except "
                     "around the findings' examples and the slowest spans. The findings and "
                     "reports are of all the data. For every detail, export with --format archive.",
                     pixel)
               : NULL;
}

void offline_data_write(FILE *out, const Selection *selection)
{
    g_autoptr(Api) api = api_new(selection, NULL);
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    Request request = api_whole_request(api, out, query);
    Budget budget = budget_plan(selection, request.tracks);
    request.pixel = budget.pixel;
    request.whole = budget.whole;
    g_autofree char *coarseness = describe_budget(&budget);
    json_open(&request.json, NULL, '{');
    json_text(&request.json, "coarseness", coarseness);
    write_compact_lanes(request);
    write_charts(request);
    write_route(&request, "recording", route_recording);
    write_route(&request, "scenarios", route_scenarios);
    write_route(&request, "cores", route_cores);
    write_route(&request, "disks", route_disks);
    write_route(&request, "path", route_path);
    write_route(&request, "manual", route_manual);
    write_route(&request, "counters", route_counters);
    write_flows(&request, &budget);
    write_route(&request, "durations", route_durations);
    write_explanations(&request.json, selection);
    write_lanes(&request);
    write_stacks(&request, &budget);
    write_shown_names(&request);
    offline_write_tables(&request.json, selection, &budget);
    json_close(&request.json, '}');
    g_array_unref(budget.whole);
}
