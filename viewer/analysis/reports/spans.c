/*
 * The report "spans". A span that overlaps the range counts whole, because a part of a span is not
 * a latency.
 */
#include <string.h>

#include "reports.h"
#include "viewer/timeline/totals.h"

/* The states are in the order of enum State. */
/* clang-format off */
#define SPAN_COLUMNS(format_heading, text_heading) \
    {"provider", "PROVIDER", FALSE}, {"guid", NULL, FALSE}, {"series", "SERIES", FALSE}, \
    {"format", format_heading, FALSE}, {"text", text_heading, FALSE}, \
    {"count", "COUNT", FALSE}, {"total_ns", "TOTAL", FALSE}, {"median_ns", "MEDIAN", FALSE}, \
    {"p99_ns", "P99", FALSE}, {"max_ns", "MAX", FALSE}, \
    {"execution_ns", "EXECUTION", TRUE}, {"synchronization_ns", "SYNC", TRUE}, \
    {"io_ns", "I/O", TRUE}, {"sleep_ns", "SLEEP", TRUE}, {"memory_ns", "MEMORY", TRUE}, \
    {"preemption_ns", "PREEMPTION", TRUE}, {"ui_ns", "UI", TRUE}, \
    {"blocked_ns", "BLOCKED", TRUE}, {"unknown_ns", "UNKNOWN", TRUE}, \
    {"open", "OPEN", TRUE}, {"cut", "CUT", TRUE}, EXAMPLE_COLUMNS, {"example_text", NULL, FALSE}
/* clang-format on */

static const Column format_columns[] = {SPAN_COLUMNS("FORMAT", NULL), {0}};
static const Column text_columns[] = {SPAN_COLUMNS(NULL, "TEXT"), {0}};
static const Column thread_columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    SPAN_COLUMNS("FORMAT", NULL),
    {0},
};

/* What the spans of one row have in common. */
typedef struct {
    Text guid, provider, series, wording;
    guint32 thread;
} Kind;

typedef struct {
    GArray *durations;
    gint64 total, open, cut, state_ns[STATES];
    const Marker *longest;
    gboolean texts_differ, formats_differ;
} Group;

static guint hash_kind(const void *key)
{
    const Kind *kind = key;
    return ((kind->guid * 8191 + kind->series) * 8191 + kind->thread) * 8191 + kind->wording;
}

static gboolean equal_kinds(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Kind)) == 0;
}

static void group_clear(void *data)
{
    g_array_unref(((Group *)data)->durations);
}

static Kind kind_of(const Selection *selection, const Marker *span)
{
    const Channel *channel = &selection->timeline->channels[span->channel];
    Grouping by = selection->options.by;
    return (Kind){channel->guid, channel->provider, channel->series,
                  by == BY_TEXT ? span->text : span->format, by == BY_THREAD ? channel->thread : 0};
}

static const Thread *thread_of(const Timeline *timeline, const Marker *span)
{
    return &timeline->threads[timeline->channels[span->channel].thread];
}

static void group_add(Group *group, const Timeline *timeline, const Marker *span)
{
    g_array_append_vals(group->durations, &span->duration, 1);
    group->total += span->duration;
    group->open += span->is_open;
    group->cut += span->is_cut;
    group->texts_differ |= span->text != group->longest->text;
    group->formats_differ |= span->format != group->longest->format;
    if (span->duration > group->longest->duration)
        group->longest = span;

    /* A span outlives its thread if another one leaves it, or none does. */
    Totals totals = totals_between(timeline, thread_of(timeline, span),
                                   (Interval){span->start, span->start + span->duration});
    gint64 unseen = span->duration;
    for (int state = 0; state < STATES; state++) {
        group->state_ns[state] += totals.ns[state];
        unseen -= totals.ns[state];
    }
    group->state_ns[STATE_UNKNOWN] += unseen;
}

static GArray *group_spans(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_array_set_clear_func(groups, group_clear);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(hash_kind, equal_kinds, g_free, NULL);
    for (gsize i = 0; i < timeline->marker_count; i++) {
        const Marker *span = &timeline->markers[i];
        if (!marker_has_duration(span) || !selection_has_marker(selection, span))
            continue;
        Kind kind = kind_of(selection, span);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &kind));
        if (!number) {
            Group group = {.durations = g_array_new(FALSE, FALSE, sizeof(gint64)), .longest = span};
            number = g_array_append_val(groups, group)->len;
            g_hash_table_insert(numbers, g_memdup2(&kind, sizeof kind), GUINT_TO_POINTER(number));
        }
        group_add(&g_array_index(groups, Group, number - 1), timeline, span);
    }
    return groups;
}

/* By nearest rank, so that it is the duration of a real span. */
static gint64 percentile(const GArray *sorted, guint64 percent)
{
    return g_array_index(sorted, gint64, (sorted->len * percent + 99) / 100 - 1);
}

static void make_row(const Table *table, gsize row, Cell *cell)
{
    const Selection *selection = table->context;
    const Timeline *timeline = selection->timeline;
    const Group *group = &g_array_index(table->data, Group, row);
    const Marker *span = group->longest;
    const Channel *channel = &timeline->channels[span->channel];
    if (table->columns == thread_columns) {
        cell = report_put_thread(cell, timeline, thread_of(timeline, span));
        *cell++ = cell_name(timeline_text(timeline, thread_of(timeline, span)->name));
    }
    *cell++ = cell_text(selection->channels[span->channel].provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(timeline_text(timeline, channel->series));
    *cell++ = cell_if(!group->formats_differ, cell_text(timeline_text(timeline, span->format)));
    *cell++ = cell_if(!group->texts_differ, cell_text(timeline_text(timeline, span->text)));
    *cell++ = cell_integer(group->durations->len);
    *cell++ = cell_time(group->total);
    *cell++ = cell_time(percentile(group->durations, 50));
    *cell++ = cell_time(percentile(group->durations, 99));
    *cell++ = cell_time(span->duration);
    for (int state = 0; state < STATES; state++)
        *cell++ = cell_time(group->state_ns[state]);
    *cell++ = cell_integer(group->open);
    *cell++ = cell_integer(group->cut);
    cell = report_put_example(
        cell, (Example){{span->start, span->start + span->duration}, channel->thread + 1});
    *cell = cell_text(timeline_text(timeline, span->text));
}

static int compare_durations(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
    return (left > right) - (left < right);
}

static int compare_costs(const void *a, const void *b, void *data)
{
    return compare_durations(&((const Group *)b)->total, &((const Group *)a)->total, data);
}

Table *report_spans(const Selection *selection)
{
    GArray *groups = group_spans(selection);
    for (guint i = 0; i < groups->len; i++)
        cancellation_sort(selection->cancellation, g_array_index(groups, Group, i).durations,
                          compare_durations, NULL);
    cancellation_sort(selection->cancellation, groups, compare_costs, NULL);
    Grouping by = selection->options.by;
    const Column *columns = by == BY_THREAD ? thread_columns
                            : by == BY_TEXT ? text_columns
                                            : format_columns;
    return table_new_lazy(columns, groups, make_row, selection);
}
