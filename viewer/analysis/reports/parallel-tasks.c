/*
 * The report "tasks": the spans and flows that are open at one instant, and what their threads do.
 * In a recording without any, each thread is a task.
 */
#include "reports.h"
#include "viewer/analysis/diagnosis/stuck.h"
#include "viewer/analysis/latency/follow.h"

static const Column columns[] = {
    {"text", "TEXT", FALSE},
    {"provider", NULL, FALSE},
    {"guid", NULL, FALSE},
    {"series", "SERIES", FALSE},
    {"start_ns", "START", FALSE},
    {"duration_ns", NULL, FALSE},
    {"age_ns", "AGE", FALSE},
    {"open", NULL, FALSE},
    {"cut", "CUT", TRUE},
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    {"status", "STATUS", FALSE},
    {"state", "STATE", FALSE},
    {"api", "API", TRUE},
    {"object", "OBJECT", TRUE},
    {"location", "LOCATION", FALSE},
    {"file", NULL, FALSE},
    {"line", NULL, FALSE},
    {"stack", NULL, FALSE},
    {"type", NULL, FALSE},
    {"entered_thread", NULL, FALSE},
    {"inferred", "INFERRED", TRUE},
    {0},
};

static const char *status_of(const Moment *moment, gboolean is_deadlocked)
{
    if (is_deadlocked)
        return "deadlocked";
    if (moment->state == STATE_UNKNOWN)
        return "unknown";
    if (moment->state == STATE_EXECUTION)
        return "running";
    if (moment->state == STATE_PREEMPTION || moment->segment->cause == CAUSE_YIELDED)
        return "runnable";
    return "waiting";
}

typedef struct {
    const Selection *selection;
    const HandOvers *hand_overs;
    const Stuck *stuck;
} Context;

enum { SPAN_CELLS = 9 };

static void put_span(Cell *cell, const Selection *selection, const Marker *span)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[span->channel];
    *cell++ = cell_text(timeline_text(timeline, span->text));
    *cell++ = cell_text(selection->channels[span->channel].provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(timeline_text(timeline, channel->series));
    *cell++ = cell_time(span->start);
    *cell++ = cell_time(span->duration);
    *cell++ = cell_time(selection_instant(selection) - span->start);
    *cell++ = cell_boolean(span->is_open);
    *cell = cell_boolean(span->is_cut);
}

/* `span` is NULL for a thread that stands for itself. */
static void add_row(Table *table, const Context *context, const Marker *span, Whereabouts work)
{
    const Timeline *timeline = context->selection->timeline;
    const Stuck *stuck = context->stuck;
    gint64 now = selection_instant(context->selection);
    const Thread *thread = work.thread;
    gsize number = thread - timeline->threads;
    Moment moment = work.is_on_thread ? timeline_moment(timeline, thread, now)
                                      : (Moment){.state = STATE_UNKNOWN};
    const WaitSite *site = &timeline->sites[moment.site];
    const Frame *frame = timeline_own_frame(timeline, moment.stack);

    Cell cells[TABLE_MAX_COLUMNS] = {0};
    if (span)
        put_span(cells, context->selection, span);
    Cell *cell = report_put_thread(cells + SPAN_CELLS, timeline, thread);
    *cell++ = cell_name(timeline_text(timeline, thread->name));
    *cell++ =
        cell_text(work.is_queued ? "scheduled"
                                 : status_of(&moment, work.is_on_thread &&
                                                          stuck_is_deadlocked(stuck, number, now)));
    *cell++ = cell_if(!work.is_queued, cell_text(state_names[moment.state]));
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = stack_place_cell(table, timeline, moment.stack);
    *cell++ = cell_name(timeline_text(timeline, frame->file));
    *cell++ = cell_if(frame->line > 0, cell_integer(frame->line));
    *cell++ = stack_cell(table, timeline, moment.stack);
    *cell++ = cell_text(span ? marker_type_names[span->type] : "thread");
    *cell++ = cell_integer(span ? timeline->channels[span->channel].thread : (gint64)number);
    *cell = cell_boolean(work.is_inferred);
    table_add_row(table, cells);
}

static void add_span(Table *table, const Context *context, const Marker *span)
{
    add_row(table, context, span,
            follow_to_instant(context->hand_overs, span, selection_instant(context->selection)));
}

static gboolean has_spans(const Timeline *timeline)
{
    for (gsize i = 0; i < timeline->tracks.track_count; i++)
        if (timeline->tracks.tracks[i].has_spans)
            return TRUE;
    return timeline->flow_count > 0;
}

Table *report_tasks(const Selection *selection)
{
    Table *table = table_new(columns);
    g_autoptr(HandOvers) hand_overs = hand_overs_get(selection);
    g_auto(Stuck) stuck;
    stuck_init(&stuck, hand_overs->waits);
    Context context = {selection, hand_overs, &stuck};
    g_autoptr(GPtrArray) spans = selection_open_spans(selection);
    for (guint i = 0; i < spans->len; i++)
        add_span(table, &context, spans->pdata[i]);

    const Timeline *timeline = selection->timeline;
    gint64 now = selection_instant(selection);
    for (gsize i = 0, end = timeline_find_flow(timeline, now + 1); i < end; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (now < flow->start + flow->duration && selection_keeps_marker(flow, selection))
            add_span(table, &context, flow);
    }
    for (guint i = 0, count = has_spans(timeline) ? 0 : selection->threads->len; i < count; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (thread->start <= now && now < thread->end)
            add_row(table, &context, NULL, (Whereabouts){.thread = thread, .is_on_thread = TRUE});
    }
    return table;
}
