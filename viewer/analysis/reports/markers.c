/* The reports "markers" and "channels". */
#include <math.h>

#include "reports.h"
#include "viewer/analysis/tables/arrange.h"

static const Column marker_columns[] = {
    {"type", "TYPE", FALSE},
    {"start_ns", "START", FALSE},
    {"duration_ns", "DURATION", FALSE},
    THREAD_COLUMNS,
    {"provider", "PROVIDER", FALSE},
    {"guid", NULL, FALSE},
    {"series", "SERIES", FALSE},
    {"category", "CATEGORY", FALSE},
    {"importance", "IMPORTANCE", FALSE},
    {"open", "OPEN", TRUE},
    {"cut", "CUT", TRUE},
    {"text", "TEXT", FALSE},
    {"format", NULL, FALSE},
    {"value", "VALUE", TRUE},
    {"receiver_pid", NULL, FALSE},
    {"receiver_tid", "RECEIVER", TRUE},
    {"receiver_thread", NULL, FALSE},
    {0},
};

static const Column channel_columns[] = {
    THREAD_COLUMNS,
    {"provider", "PROVIDER", FALSE},
    {"guid", NULL, FALSE},
    {"series", "SERIES", FALSE},
    {"name", "THREAD", FALSE},
    {"markers", "MARKERS", FALSE},
    {0},
};

static Cell *put_channel(Cell *cell, const Selection *selection, guint32 number)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[number];
    cell = report_put_thread(cell, timeline, &timeline->threads[channel->thread]);
    *cell++ = cell_text(selection->channels[number].provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(timeline_text(timeline, channel->series));
    return cell;
}

static void make_marker_row(const Table *table, gsize row, Cell *cell)
{
    const Selection *selection = table->context;
    const Marker *marker = &selection->timeline->markers[g_array_index(table->data, guint32, row)];
    *cell++ = cell_text(marker_type_names[marker->type]);
    *cell++ = cell_time(marker->start);
    *cell++ = cell_time(marker->duration);
    cell = put_channel(cell, selection, marker->channel);
    *cell++ = cell_if(!marker->is_cut || selection->timeline->channels[marker->channel].guid,
                      cell_integer(marker->category));
    *cell++ = cell_text(cv_importance_name(marker->importance));
    *cell++ = cell_boolean(marker->is_open);
    *cell++ = cell_boolean(marker->is_cut);
    *cell++ = cell_text(timeline_text(selection->timeline, marker->text));
    *cell++ = cell_text(timeline_text(selection->timeline, marker->format));
    *cell++ = cell_if(marker->type == MARKER_COUNTER && isfinite(marker->value),
                      cell_real(marker->value));
    report_put_thread(cell, selection->timeline,
                      timeline_thread(selection->timeline, marker->receiver));
}

static int compare_starts(const void *a, const void *b, void *data)
{
    const Marker *markers = data;
    gint64 left = markers[*(const guint32 *)a].start, right = markers[*(const guint32 *)b].start;
    return (left > right) - (left < right);
}

Table *report_markers(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(TextSearch) search = text_search_new(selection->options.text);
    for (guint32 i = 0; i < timeline->marker_count; i++)
        if (selection_has_marker(selection, &timeline->markers[i]) &&
            text_search_finds(search, timeline_text(timeline, timeline->markers[i].text)))
            g_array_append_val(rows, i);
    cancellation_sort(selection->cancellation, rows, compare_starts, (void *)timeline->markers);
    return table_new_lazy(marker_columns, rows, make_marker_row, selection);
}

typedef struct {
    guint32 channel, thread, markers;
} ChannelRow;

static void make_channel_row(const Table *table, gsize index, Cell *cell)
{
    const Selection *selection = table->context;
    const ChannelRow *row = &g_array_index(table->data, ChannelRow, index);
    cell = put_channel(cell, selection, row->channel);
    *cell++ = cell_name(
        timeline_text(selection->timeline, selection->timeline->threads[row->thread].name));
    *cell = cell_integer(row->markers);
}

static int compare_threads(const void *a, const void *b)
{
    const ChannelRow *left = a, *right = b;
    return (left->thread > right->thread) - (left->thread < right->thread);
}

Table *report_channels(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ChannelRow));
    for (guint32 i = 0; i < timeline->channel_count; i++) {
        const Channel *channel = &timeline->channels[i];
        ChannelRow row = {i, channel->thread, 0};
        for (guint32 j = 0; j < channel->marker_count; j++)
            row.markers +=
                selection_has_marker(selection, &timeline->markers[channel->first_marker + j]);
        if (row.markers > 0)
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_threads);
    return table_new_lazy(channel_columns, rows, make_channel_row, selection);
}
