/*
 * The Trace Event format. Complete events on one thread must nest, so they carry the states, and
 * spans are asynchronous pairs. Perfetto makes a track of the pairs that share a process, `cat` and
 * local id, and names it after its first event. Those must nest too, so a channel's spans are dealt
 * into lanes: one as long as they nest, and more where they overlap.
 */
#include <math.h>

#include "export.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/output/json-writer.h"

/* Perfetto drops slices that nest very deeply. */
enum { MAX_LANES = 64, MAX_DEPTH = 64 };

typedef struct {
    const Marker *first; /* NULL while it is unused */
    const Marker *entered[MAX_DEPTH];
    int depth;
} Lane;

/* The format knows a thread or process only by its id, so one that reuses an id gets a new one. */
enum { REUSED_PIDS = 100000000, REUSED_TIDS = 1000000000 };

static void open_event(Json *json, const Timeline *timeline, const char *phase, const char *name,
                       const Thread *thread)
{
    json->breaks_line = TRUE;
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid",
                 thread->process_life > 1 ? REUSED_PIDS + (gint64)thread->process : thread->pid);
    json_integer(json, "tid",
                 thread->life > 1 ? REUSED_TIDS + (thread - timeline->threads) : thread->tid);
}

static void write_name(Json *json, const Timeline *timeline, const char *kind, const Thread *thread,
                       Text text, gint32 reused_id)
{
    g_autofree char *name =
        reused_id ? g_strdup_printf("%s (id %d)", timeline_text(timeline, text), reused_id)
                  : g_strdup(timeline_text(timeline, text));
    if (!*name)
        return;
    open_event(json, timeline, "M", kind, thread);
    json_open(json, "args", '{');
    json_text(json, "name", name);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_if_known(Json *json, const char *key, const char *text)
{
    if (text && *text)
        json_text(json, key, text);
}

static void write_process(Json *json, const Timeline *timeline, const Thread *thread)
{
    write_name(json, timeline, "process_name", thread, thread->process_name,
               thread->process_life > 1 ? thread->pid : 0);
    if (!thread->command)
        return;
    open_event(json, timeline, "M", "process_labels", thread);
    json_open(json, "args", '{');
    json_text(json, "labels", timeline_text(timeline, thread->command));
    json_close(json, '}');
    json_close(json, '}');
}

static void write_segment(Json *json, const Timeline *timeline, const SegmentWalk *walk)
{
    const Segment *segment = walk->segment;
    const WaitSite *site = &timeline->sites[segment->site];
    const Thread *other = timeline_thread(timeline, segment->other);
    open_event(json, timeline, "X", state_names[segment->state], walk->thread);
    json_text(json, "cat", "state");
    json_thousandths(json, "ts", walk->time.from);
    json_thousandths(json, "dur", walk->time.to - walk->time.from);
    json_open(json, "args", '{');
    if (segment->core >= 0)
        json_integer(json, "core", segment->core);
    write_if_known(json, "api", timeline_text(timeline, site->api));
    write_if_known(json, "object", timeline_name(timeline, timeline->objects[site->object].name));
    write_if_known(json, "function",
                   timeline_name(timeline, timeline_own_frame(timeline, segment->stack)->function));
    write_if_known(json, "cause", cause_names[segment->cause]);
    if (other)
        json_integer(json,
                     segment->cause == CAUSE_DISPLACED ? "preemptor_tid"
                     : segment->cause == CAUSE_HELD    ? "holder_tid"
                                                       : "waker_tid",
                     other->tid);
    json_close(json, '}');
    json_close(json, '}');
}

static gint64 end_of(const Marker *marker)
{
    return marker->start + marker->duration;
}

static void write_lane_id(Json *json, const Marker *first, const Timeline *timeline)
{
    g_autofree char *id = g_strdup_printf("0x%tx", first - timeline->markers + 1);
    json_open(json, "id2", '{');
    json_text(json, "local", id);
    json_close(json, '}');
}

/* `first` is the first span of the marker's lane, or NULL for an instant. */
static void write_marker_event(Json *json, const Selection *selection, const Marker *marker,
                               const char *phase, const Marker *first)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[marker->channel];
    open_event(json, timeline, phase, timeline_text(timeline, marker->text),
               &timeline->threads[channel->thread]);
    json_text(json, "cat", marker_type_names[marker->type]);
    json_thousandths(json, "ts", *phase == 'e' ? end_of(marker) : marker->start);
    if (first)
        write_lane_id(json, first, timeline);
    else
        json_text(json, "s", "t");
    json_open(json, "args", '{');
    json_text(json, "provider", selection->channels[marker->channel].provider);
    json_text(json, "series", timeline_text(timeline, channel->series));
    json_integer(json, "category", marker->category);
    json_text(json, "importance", cv_importance_name(marker->importance));
    json_integer(json, "tid", timeline->threads[channel->thread].tid);
    if (marker->receiver)
        json_integer(json, "receiver_tid", timeline_thread(timeline, marker->receiver)->tid);
    if (marker->is_open)
        json_cell(json, "open", cell_boolean(TRUE));
    if (marker->is_cut)
        json_cell(json, "cut", cell_boolean(TRUE));
    json_close(json, '}');
    json_close(json, '}');
}

/* The format has no other way to name a track than an event at its start. */
static void write_lane_name(Json *json, const Selection *selection, const Marker *first, int number)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[first->channel];
    const Thread *thread = &timeline->threads[channel->thread];
    const char *series = timeline_text(timeline, channel->series);
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s %d: ", timeline_text(timeline, thread->name), thread->tid);
    if (first->type == MARKER_SCENARIO)
        g_string_append(name, "scenarios");
    else
        g_string_append_printf(name, "%s%s%s", selection->channels[first->channel].provider,
                               *series ? ": " : "", series);
    if (number > 1)
        g_string_append_printf(name, " (%d)", number);
    open_event(json, timeline, "n", name->str, thread);
    json_text(json, "cat", marker_type_names[first->type]);
    json_thousandths(json, "ts", first->start);
    write_lane_id(json, first, timeline);
    json_close(json, '}');
}

/* Events of the same time are read in the file's order, so an end comes before the next start. */
static void leave_until(Json *json, const Selection *selection, Lane *lane, gint64 time)
{
    while (lane->depth > 0 && end_of(lane->entered[lane->depth - 1]) <= time)
        write_marker_event(json, selection, lane->entered[--lane->depth], "e", lane->first);
}

static gboolean lane_has_room(const Lane *lane, const Marker *span)
{
    return lane->depth == 0 ||
           (lane->depth < MAX_DEPTH && end_of(span) <= end_of(lane->entered[lane->depth - 1]));
}

static void write_span(Json *json, const Selection *selection, Lane *lanes, const Marker *span)
{
    for (Lane *lane = lanes; lane < lanes + MAX_LANES; lane++) {
        leave_until(json, selection, lane, span->start);
        if (!lane_has_room(lane, span))
            continue;
        if (!lane->first) {
            lane->first = span;
            write_lane_name(json, selection, span, (int)(lane - lanes) + 1);
        }
        lane->entered[lane->depth++] = span;
        write_marker_event(json, selection, span, "b", lane->first);
        return;
    }
    /* If all lanes are in use, the span gets a lane of its own. */
    write_marker_event(json, selection, span, "b", span);
    write_marker_event(json, selection, span, "e", span);
}

static void end_lanes(Json *json, const Selection *selection, Lane *lanes)
{
    for (Lane *lane = lanes; lane < lanes + MAX_LANES && lane->first; lane++) {
        leave_until(json, selection, lane, G_MAXINT64);
        lane->first = NULL;
    }
}

static void write_counter(Json *json, const Timeline *timeline, const Marker *counter)
{
    const Channel *channel = &timeline->channels[counter->channel];
    const char *series = timeline_text(timeline, channel->series);
    g_autofree char *name =
        g_strconcat(series, *series ? ": " : "", timeline_text(timeline, counter->text), NULL);
    open_event(json, timeline, "C", name, &timeline->threads[channel->thread]);
    json_thousandths(json, "ts", counter->start);
    json_open(json, "args", '{');
    json_cell(json, "value", cell_real(counter->value));
    json_close(json, '}');
    json_close(json, '}');
}

static void write_flow_end(Json *json, const Timeline *timeline, const Marker *flow,
                           const char *phase, const Thread *thread, gint64 time)
{
    open_event(json, timeline, phase, timeline_text(timeline, flow->text), thread);
    json_text(json, "cat", "flow");
    json_text(json, "bp", "e");
    json_integer(json, "id", flow - timeline->markers + 1);
    json_thousandths(json, "ts", time);
    json_close(json, '}');
}

/*
 * Perfetto binds each end of a flow to the last slice that began on its thread, and draws the arrow
 * from the slice that began first. A state may have begun long before, so each end comes straight
 * after an instant of its own. The sender's has just been written.
 */
static void write_flow(Json *json, const Selection *selection, const Marker *flow)
{
    const Timeline *timeline = selection->timeline;
    const Thread *receiver = timeline_thread(timeline, flow->receiver);
    if (!receiver || !selection->is_shown[flow->receiver - 1])
        return;
    write_flow_end(json, timeline, flow, "s",
                   &timeline->threads[timeline->channels[flow->channel].thread], flow->start);
    open_event(json, timeline, "i", timeline_text(timeline, flow->text), receiver);
    json_text(json, "cat", "flow_end");
    json_thousandths(json, "ts", end_of(flow));
    json_text(json, "s", "t");
    json_close(json, '}');
    write_flow_end(json, timeline, flow, "f", receiver, end_of(flow));
}

static void write_instant(Json *json, const Selection *selection, const Marker *marker)
{
    if (marker->type != MARKER_COUNTER)
        write_marker_event(json, selection, marker, "i", NULL);
    else if (isfinite(marker->value))
        write_counter(json, selection->timeline, marker);
    if (marker->type == MARKER_FLOW)
        write_flow(json, selection, marker);
}

static void write_markers(Json *json, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autofree Lane *spans = g_new0(Lane, MAX_LANES);
    g_autofree Lane *scenarios = g_new0(Lane, MAX_LANES);
    for (const Channel *channel = timeline->channels;
         channel < timeline->channels + timeline->channel_count; channel++) {
        for (guint32 i = 0; i < channel->marker_count; i++) {
            const Marker *marker = &timeline->markers[channel->first_marker + i];
            if (!selection_has_marker(selection, marker))
                continue;
            if (marker_has_duration(marker))
                write_span(json, selection, marker->type == MARKER_SPAN ? spans : scenarios,
                           marker);
            else
                write_instant(json, selection, marker);
        }
        end_lanes(json, selection, spans);
        end_lanes(json, selection, scenarios);
    }
}

void export_chrome(FILE *out, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_text(&json, "displayTimeUnit", "ns");
    json_open(&json, "traceEvents", '[');
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (i == 0 || thread->process != selection_thread(selection, i - 1)->process)
            write_process(&json, timeline, thread);
        write_name(&json, timeline, "thread_name", thread, thread->name,
                   thread->life > 1 ? thread->tid : 0);
    }
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk) && !ferror(out);)
        write_segment(&json, timeline, &walk);
    write_markers(&json, selection);
    json_close(&json, ']');
    json_close(&json, '}');
    fputc('\n', out);
}
