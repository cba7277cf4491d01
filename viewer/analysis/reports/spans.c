/* The report "spans". */
#include "reports.h"
#include "viewer/analysis/diagnosis/rules/phrases.h"
#include "viewer/analysis/latency/follow.h"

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
    {"blocked_ns", "BLOCKED", TRUE}, {"unknown_ns", "UNKNOWN", TRUE}, {"queued_ns", "QUEUED", TRUE}, \
    {"open", "OPEN", TRUE}, {"cut", "CUT", TRUE}, EXAMPLE_COLUMNS, {"example_text", NULL, FALSE}, \
    {"type", NULL, FALSE}, {"inferred", NULL, FALSE}
/* clang-format on */

static const Column format_columns[] = {SPAN_COLUMNS("FORMAT", NULL), {0}};
static const Column text_columns[] = {SPAN_COLUMNS(NULL, "TEXT"), {0}};
static const Column thread_columns[] = {
    THREAD_COLUMNS,
    {"name", "NAME", FALSE},
    SPAN_COLUMNS("FORMAT", NULL),
    {0},
};

typedef struct {
    const Kind *kind;
    SpanTimes times;
    gint64 open, cut;
    const Marker *longest;
    gboolean formats_differ;
} Group;

typedef struct {
    const Selection *selection;
    GPtrArray *kinds;
} Context;

static void add_span(Group *group, SpanAdder *adder, const Marker *span)
{
    span_adder_add(adder, span, &group->times);
    group->open += span->is_open;
    group->cut += span->is_cut;
    group->formats_differ |= span->format != group->longest->format;
    if (span->duration > group->longest->duration ||
        (span->duration == group->longest->duration && span < group->longest))
        group->longest = span;
}

static int compare_places(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Marker *left = ((const Timed *)a)->span, *right = ((const Timed *)b)->span;
    return (left > right) - (left < right);
}

/* In the order of the index, whose pages are then read once. */
static Group sum_kind(const Selection *selection, SpanAdder *adder, const Kind *kind)
{
    Group group = {kind, .longest = kind->first};
    g_autoptr(GArray) spans = g_array_copy(kind->sorted);
    cancellation_sort(selection->cancellation, spans, compare_places, NULL);
    for (guint i = 0; i < spans->len && !selection_is_cancelled(selection); i++)
        add_span(&group, adder, g_array_index(spans, Timed, i).span);
    for (guint i = 0; i < kind->unfinished->len && !selection_is_cancelled(selection); i++)
        add_span(&group, adder, kind->unfinished->pdata[i]);
    return group;
}

static int compare_durations(const void *a, const void *b)
{
    gint64 left = (*(const Marker *const *)a)->duration,
           right = (*(const Marker *const *)b)->duration;
    return (left > right) - (left < right);
}

/* Spans without a start or an end count only where there are no others. */
static Cell percentile_cell(const Kind *kind, int percent)
{
    if (kind->sorted->len > 0)
        return cell_time(kind_percentile(kind, percent));
    const Marker *span =
        kind->unfinished->pdata[((gsize)kind->unfinished->len * percent + 99) / 100 - 1];
    return cell_time(span->duration);
}

static void make_row(const Table *table, gsize row, Cell *cell)
{
    const Selection *selection = ((const Context *)table->context)->selection;
    const Timeline *timeline = selection->timeline;
    const Group *group = &g_array_index(table->data, Group, row);
    const Kind *kind = group->kind;
    const Marker *span = group->longest;
    const Channel *channel = &timeline->channels[span->channel];
    if (table->columns == thread_columns) {
        cell = report_put_thread(cell, timeline, marker_thread(timeline, span));
        *cell++ = cell_name(timeline_text(timeline, marker_thread(timeline, span)->name));
    }
    *cell++ = cell_text(selection->channels[span->channel].provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(timeline_text(timeline, channel->series));
    *cell++ =
        table->columns == text_columns
            ? cell_if(!group->formats_differ, cell_text(timeline_text(timeline, span->format)))
            : cell_text(kind_name(timeline, kind));
    *cell++ = cell_if(!kind->texts_differ, cell_text(timeline_text(timeline, span->text)));
    *cell++ = cell_integer(kind->sorted->len + kind->unfinished->len);
    *cell++ = cell_time(kind->total);
    *cell++ = percentile_cell(kind, 50);
    *cell++ = percentile_cell(kind, 99);
    *cell++ = cell_time(span->duration);
    for (int state = 0; state < STATES; state++)
        *cell++ = cell_time(group->times.ns[state]);
    *cell++ = cell_time(group->times.queued);
    *cell++ = cell_integer(group->open);
    *cell++ = cell_integer(group->cut);
    cell = report_put_example(cell, (Example){marker_time(span), channel->thread + 1});
    *cell++ = cell_text(timeline_text(timeline, span->text));
    *cell++ = cell_text(marker_type_names[span->type]);
    *cell = cell_integer(group->times.inferred);
}

static void context_free(void *data)
{
    g_ptr_array_unref(((Context *)data)->kinds);
    g_free(data);
}

Table *report_spans(const Selection *selection)
{
    Grouping by = selection->options.by;
    Context *context = g_new(Context, 1);
    *context = (Context){selection, kinds_find(selection, by)};
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(SpanAdder) adder = span_adder_new(selection);
    gint64 inferred = 0;
    for (guint i = 0; i < context->kinds->len; i++) {
        Kind *kind = context->kinds->pdata[i];
        g_ptr_array_sort(kind->unfinished, compare_durations);
        Group group = sum_kind(selection, adder, kind);
        g_array_append_val(groups, group);
        inferred += group.times.inferred;
    }
    Table *table = table_new_lazy(by == BY_THREAD ? thread_columns
                                  : by == BY_TEXT ? text_columns
                                                  : format_columns,
                                  groups, make_row, context);
    table->free_context = context_free;
    if (inferred > 0)
        table->caveat = table_printf(table,
                                     "The hand-over between threads is inferred for %s. A flow "
                                     "(cv_flow_begin) marks it exactly.",
                                     say_count(inferred, "span"))
                            .text;
    return table;
}
