/* The report "tasks": the spans and flows that are open at one instant, and what their threads do.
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

static void add_row(Table *table, const Selection *selection, const HandOvers *hand_overs,
                    const Stuck *stuck, const Marker *span)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[span->channel];
    gint64 now = selection_instant(selection);
    Whereabouts work = follow_to_instant(hand_overs, span, now);
    const Thread *thread = work.thread;
    gsize number = thread - timeline->threads;
    Moment moment = work.is_on_thread ? timeline_moment(timeline, thread, now)
                                      : (Moment){.state = STATE_UNKNOWN};
    const WaitSite *site = &timeline->sites[moment.site];
    const Frame *frame = timeline_own_frame(timeline, moment.stack);

    Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
    *cell++ = cell_text(timeline_text(timeline, span->text));
    *cell++ = cell_text(selection->channels[span->channel].provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(timeline_text(timeline, channel->series));
    *cell++ = cell_time(span->start);
    *cell++ = cell_time(span->duration);
    *cell++ = cell_time(now - span->start);
    *cell++ = cell_boolean(span->is_open);
    *cell++ = cell_boolean(span->is_cut);
    cell = report_put_thread(cell, timeline, thread);
    *cell++ = cell_name(timeline_text(timeline, thread->name));
    *cell++ =
        cell_text(work.is_queued ? "scheduled"
                                 : status_of(&moment, work.is_on_thread && stuck->cycle[number] &&
                                                          now >= stuck->since[number]));
    *cell++ = cell_if(!work.is_queued, cell_text(state_names[moment.state]));
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = stack_place_cell(table, timeline, moment.stack);
    *cell++ = cell_name(timeline_text(timeline, frame->file));
    *cell++ = cell_if(frame->line > 0, cell_integer(frame->line));
    *cell++ = stack_cell(table, timeline, moment.stack);
    *cell++ = cell_text(marker_type_names[span->type]);
    *cell++ = cell_integer(channel->thread);
    *cell = cell_boolean(work.is_inferred);
    table_add_row(table, cells);
}

Table *report_tasks(const Selection *selection)
{
    Table *table = table_new(columns);
    g_autoptr(HandOvers) hand_overs = hand_overs_get(selection);
    g_auto(Stuck) stuck;
    stuck_init(&stuck, hand_overs->waits);
    g_autoptr(GPtrArray) spans = selection_open_spans(selection);
    for (guint i = 0; i < spans->len; i++)
        add_row(table, selection, hand_overs, &stuck, spans->pdata[i]);

    const Timeline *timeline = selection->timeline;
    gint64 now = selection_instant(selection);
    for (gsize i = 0, end = timeline_find_flow(timeline, now + 1); i < end; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (now < flow->start + flow->duration && selection_keeps_marker(flow, selection))
            add_row(table, selection, hand_overs, &stuck, flow);
    }
    return table;
}
