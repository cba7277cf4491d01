/* The routes "recording" and "names": what the page lays out its lanes and panels from. */
#include "request.h"
#include "viewer/analysis/anonymity.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/timeline/totals.h"

static void write_identity(Json *json, const Timeline *timeline, const Thread *thread)
{
    json_integer(json, "thread", thread - timeline->threads);
    json_integer(json, "pid", thread->pid);
    json_integer(json, "tid", thread->tid);
    json_integer(json, "life", thread->life);
    json_integer(json, "process_life", thread->process_life);
    json_text(json, "name", timeline_text(timeline, thread->name));
    json_text(json, "process", timeline_text(timeline, thread->process_name));
    json_cell(json, "parent_pid",
              cell_if(thread->parent_pid != 0, cell_integer(thread->parent_pid)));
    json_cell(json, "command", cell_name(timeline_text(timeline, thread->command)));
    json_cell(json, "short_command", cell_name(timeline_text(timeline, thread->short_command)));
    json_text(json, "role", role_names[thread->role]);
    json_integer(json, "start_ns", thread->start);
    json_integer(json, "end_ns", thread->end);
}

void write_thread(Request *request, const char *key, const Thread *thread)
{
    json_open(&request->json, key, '{');
    write_identity(&request->json, request->selection.timeline, thread);
    json_close(&request->json, '}');
}

/* With their time in each state, which orders and folds their lanes. */
static void write_shown_threads(Json *json, const Selection *selection)
{
    json_open(json, "threads", '[');
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals = totals_between(selection->timeline, thread, selection->range);
        json_open(json, NULL, '{');
        write_identity(json, selection->timeline, thread);
        json_open(json, "states", '{');
        for (int state = 0; state < STATES; state++)
            if (totals.ns[state] > 0)
                json_integer(json, state_names[state], totals.ns[state]);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

void write_marked_threads(Request *request, const guint8 *marks)
{
    const Timeline *timeline = request->selection.timeline;
    json_open(&request->json, "threads", '[');
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (marks[i])
            write_thread(request, NULL, &timeline->threads[i]);
    json_close(&request->json, ']');
}

static void write_channel(Json *json, const Selection *selection, guint32 number)
{
    const Channel *channel = &selection->timeline->channels[number];
    json_text(json, "provider", selection->channels[number].provider);
    json_text(json, "guid", timeline_text(selection->timeline, channel->guid));
    json_text(json, "series", timeline_text(selection->timeline, channel->series));
}

static void write_tracks(Request *request)
{
    const Selection *selection = &request->selection;
    Json *json = &request->json;
    json_open(json, "tracks", '[');
    for (gsize i = 0; i < request->tracks->track_count; i++) {
        const Track *track = &request->tracks->tracks[i];
        guint32 thread = selection->timeline->channels[track->channel].thread;
        if (!selection->is_shown[thread])
            continue;
        json_open(json, NULL, '{');
        json_integer(json, "track", (gint64)i);
        json_integer(json, "channel", track->channel);
        json_integer(json, "thread", thread);
        write_channel(json, selection, track->channel);
        json_cell(json, "spans", cell_boolean((gboolean)track->has_spans));
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* By process: its thread that ends last. */
static GHashTable *find_last_threads(const Timeline *timeline)
{
    GHashTable *lasts = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; timeline->plots.count > 0 && i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        const Thread *last = g_hash_table_lookup(lasts, GUINT_TO_POINTER(thread->process));
        if (!last || thread->end > last->end)
            g_hash_table_insert(lasts, GUINT_TO_POINTER(thread->process), (void *)thread);
    }
    return lasts;
}

static void write_counters(Json *json, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(GPtrArray) plots = selection_plots(selection);
    g_autoptr(GHashTable) lasts = find_last_threads(timeline);
    json_open(json, "counters", '[');
    for (guint i = 0; i < plots->len; i++) {
        const Plot *plot = plots->pdata[i];
        guint32 process = timeline->threads[timeline->channels[plot->channel].thread].process;
        const Thread *last = g_hash_table_lookup(lasts, GUINT_TO_POINTER(process));
        json_open(json, NULL, '{');
        json_integer(json, "counter", plot - timeline->plots.plots);
        json_integer(json, "pid", last->pid);
        json_integer(json, "process_life", last->process_life);
        write_channel(json, selection, plot->channel);
        json_text(json, "name", timeline_text(timeline, plot->name));
        json_cell(json, "min", cell_real(plot->extremes.least));
        json_cell(json, "max", cell_real(plot->extremes.most));
        json_integer(json, "end_ns", last->end);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_rule(Json *json, const struct cv_rule *rule)
{
    g_autofree char *categories = provider_file_categories(rule);
    json_cell(json, "enabled", cell_boolean(rule->enabled));
    json_text(json, "importance", cv_importance_name(rule->importance));
    json_text(json, "categories", categories);
    json_texts(json, "skip_series", (const char *const *)rule->skipped_series.names,
               rule->skipped_series.count);
}

/* Each series once, whether or not it is kept, with the rule of its provider. */
static void write_series(Json *json, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) series = tally_new();
    for (guint32 i = 0; i < timeline->channel_count; i++) {
        const Channel *channel = &timeline->channels[i];
        /* A span whose start a ring has overwritten is of no known provider. */
        if (!channel->guid)
            continue;
        TallyEntry *entry = tally_get(series, (TallyKey){{channel->guid, channel->series}});
        entry->total += channel->marker_count;
        entry->most = i;
    }
    json_open(json, "series", '[');
    for (guint i = 0; i < series->entries->len; i++) {
        const TallyEntry *entry = series->entries->pdata[i];
        const Channel *channel = &timeline->channels[entry->most];
        json_open(json, NULL, '{');
        write_channel(json, selection, entry->most);
        json_integer(json, "markers", entry->total);
        write_rule(json, recording_match(selection->recording, selection->providers,
                                         (Provider){channel->guid, channel->provider}));
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* The holes in the cores' numbers. A list of CPUs is written as one of categories is. */
static void write_offline_cores(Json *json, const Recording *recording)
{
    const char *list = recording->manifest ? recording->manifest->online : NULL;
    struct cv_categories online = {0};
    char problem[128];
    gboolean is_known = list && cv_categories_parse(&online, list, problem, sizeof problem);
    json_open(json, "offline_cores", '[');
    for (guint32 core = 0; is_known && core < count_core_lanes(recording); core++)
        if (!cv_categories_hold(&online, (int)core))
            json_integer(json, NULL, core);
    json_close(json, ']');
    cv_categories_clear(&online);
}

gboolean route_recording(Request *request, G_GNUC_UNUSED GError **error)
{
    const Selection *selection = &request->selection;
    const Recording *recording = selection->recording;
    Json *json = &request->json;
    g_autofree char *command = recording_command(recording);
    json_open(json, NULL, '{');
    json_text(json, "directory", recording->path);
    json_text(json, "command", command);
    json_text(json, "capture", recording_capture(recording));
    json_integer(json, "cores", recording_cores(recording));
    json_integer(json, "machine_cores", recording_machine_cores(recording));
    json_integer(json, "core_lanes",
                 selection->timeline->facts->has_scheduler ? count_core_lanes(recording) : 0);
    json_cell(json, "sees_others", cell_boolean(selection->timeline->facts->sees_others));
    json_cell(json, "has_program", cell_boolean(anonymity_knows_program(recording)));
    write_offline_cores(json, recording);
    json_integer(json, "lost_events", (gint64)recording_lost_events(recording));
    json_integer(json, "markers_from_ns", selection->timeline->facts->markers_from);
    json_integer(json, "scenario_rows", (gint64)request->scenarios->track_count);
    json_integer(json, "from_ns", selection->range.from);
    json_integer(json, "to_ns", selection->range.to);
    json_texts(json, "warnings", (const char *const *)selection->warnings->pdata,
               selection->warnings->len);
    write_shown_threads(json, selection);
    json_integer(json, "most_span_rows", MOST_SPAN_ROWS);
    write_tracks(request);
    write_counters(json, selection);
    json_integer(json, "flows", (gint64)selection->timeline->flow_count);
    write_series(json, selection);
    json_open(json, "other_providers", '{');
    write_rule(json, cv_providers_match(selection->providers, "", ""));
    json_close(json, '}');
    json_close(json, '}');
    return TRUE;
}

static void write_name(Json *json, const Timeline *timeline, GHashTable *written, Text name)
{
    const char *texts[] = {timeline_name(timeline, name), timeline_text(timeline, name)};
    if (texts[0] != texts[1] && g_hash_table_add(written, GUINT_TO_POINTER(name)))
        json_texts(json, NULL, texts, G_N_ELEMENTS(texts));
}

static void write_stack_names(Json *json, const Timeline *timeline, GHashTable *written,
                              GHashTable *nodes, guint32 stack)
{
    for (; stack && g_hash_table_add(nodes, GUINT_TO_POINTER(stack));
         stack = timeline->nodes[stack].caller)
        write_name(json, timeline, written, timeline_frame(timeline, stack)->function);
}

void write_shown_names(Request *request)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    Json *json = &request->json;
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL),
                          nodes = g_hash_table_new(NULL, NULL);
    json_open(json, "names", '[');
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        write_stack_names(json, timeline, written, nodes, walk.segment->stack);
        write_stack_names(json, timeline, written, nodes, walk.segment->other_stack);
        write_name(json, timeline, written,
                   timeline->objects[timeline->sites[walk.segment->site].object].name);
    }
    for (gsize i = 0; i < timeline->sample_count; i++)
        if (selection_has_sample(selection, &timeline->samples[i]))
            write_stack_names(json, timeline, written, nodes, timeline->samples[i].stack);
    json_close(json, ']');
}

gboolean route_names(Request *request, G_GNUC_UNUSED GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    json_open(&request->json, NULL, '[');
    for (gsize i = 0; i < timeline->frame_count; i++)
        write_name(&request->json, timeline, written, timeline->frames[i].function);
    for (gsize i = 0; i < timeline->object_count; i++)
        write_name(&request->json, timeline, written, timeline->objects[i].name);
    json_close(&request->json, ']');
    return TRUE;
}
