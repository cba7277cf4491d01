/* The report "tasks": the spans that are open at one instant, and what their threads do. */
#include "diagnosis/stuck.h"
#include "reports.h"
#include "stack-cells.h"

static const Column columns[] = {
    {"text", "TEXT", FALSE},
    {"provider", NULL, FALSE},
    {"guid", NULL, FALSE},
    {"series", "SERIES", FALSE},
    {"start_ns", "START", FALSE},
    {"duration_ns", NULL, FALSE},
    {"age_ns", "AGE", FALSE},
    {"open", NULL, FALSE},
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
    Moment moment = timeline_moment(timeline, thread, now);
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
    cell = report_put_thread(cell, timeline, thread);
    *cell++ = cell_name(timeline_text(timeline, thread->name));
    *cell++ = cell_text(
        status_of(&moment, stuck->cycle[channel->thread] && now >= stuck->since[channel->thread]));
    *cell++ = cell_text(state_names[moment.state]);
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_text(timeline, timeline->objects[site->object].name));
    *cell++ = stack_place_cell(table, timeline, moment.stack);
    *cell++ = cell_name(timeline_text(timeline, frame->file));
    *cell++ = cell_if(frame->line > 0, cell_integer(frame->line));
    *cell = stack_cell(table, timeline, moment.stack);
    table_add_row(table, cells);
}

Table *report_tasks(const Selection *selection)
{
    Table *table = table_new(columns);
    g_auto(Stuck) stuck;
    stuck_init(&stuck, selection->timeline);
    g_autoptr(GPtrArray) spans = selection_open_spans(selection);
    for (guint i = 0; i < spans->len; i++)
        add_row(table, selection, &stuck, spans->pdata[i]);
    return table;
}
