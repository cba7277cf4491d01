/* The report "tasks": the spans and flows that are open at one instant, and what their threads do.
 */
#include "reports.h"
#include "viewer/analysis/diagnosis/stuck.h"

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

static void add_row(Table *table, const Selection *selection, const Stuck *stuck,
                    const Marker *span)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[span->channel];
    const Thread *thread = &timeline->threads[channel->thread];
    gint64 now = selection_instant(selection);
    /* A flow is on no thread: its ids are those of the one that handed it over. */
    gboolean is_flow = span->type == MARKER_FLOW;
    Moment moment =
        is_flow ? (Moment){.state = STATE_UNKNOWN} : timeline_moment(timeline, thread, now);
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
    *cell++ = cell_text(is_flow ? "scheduled"
                                : status_of(&moment, stuck->cycle[channel->thread] &&
                                                         now >= stuck->since[channel->thread]));
    *cell++ = cell_if(!is_flow, cell_text(state_names[moment.state]));
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = stack_place_cell(table, timeline, moment.stack);
    *cell++ = cell_name(timeline_text(timeline, frame->file));
    *cell++ = cell_if(frame->line > 0, cell_integer(frame->line));
    *cell++ = stack_cell(table, timeline, moment.stack);
    *cell = cell_text(marker_type_names[span->type]);
    table_add_row(table, cells);
}

Table *report_tasks(const Selection *selection)
{
    Table *table = table_new(columns);
    g_autoptr(Waits) waits = waits_get(selection);
    g_auto(Stuck) stuck;
    stuck_init(&stuck, waits);
    g_autoptr(GPtrArray) spans = selection_open_spans(selection);
    for (guint i = 0; i < spans->len; i++)
        add_row(table, selection, &stuck, spans->pdata[i]);

    const Timeline *timeline = selection->timeline;
    gint64 now = selection_instant(selection);
    for (gsize i = 0, end = timeline_find_flow(timeline, now + 1); i < end; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (now < flow->start + flow->duration && selection_keeps_marker(flow, selection))
            add_row(table, selection, &stuck, flow);
    }
    return table;
}
