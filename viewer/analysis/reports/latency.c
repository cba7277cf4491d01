/* The report "latency", and the summary's list of the main kinds of span. */
#include "latency.h"

#include "reports.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/finding.h"
#include "viewer/format/units.h"

static const Column columns[] = {
    {"title", NULL, FALSE},
    {"verdict", NULL, FALSE},
    {"provider", NULL, FALSE},
    {"guid", NULL, FALSE},
    {"series", NULL, FALSE},
    {"format", NULL, FALSE},
    {"type", NULL, FALSE},
    {"count", NULL, FALSE},
    {"median_ns", NULL, FALSE},
    {"p99_ns", NULL, FALSE},
    {"slow_count", NULL, FALSE},
    {"slow_mean_ns", NULL, FALSE},
    {"typical_mean_ns", NULL, FALSE},
    {"inferred", NULL, FALSE},
    {"extra_ns", "EXTRA", FALSE},
    {"percent", "PERCENT", TRUE},
    {"slow_ns", "SLOW", FALSE},
    {"typical_ns", "TYPICAL", TRUE},
    {"cause", "CAUSE", FALSE},
    {"held_up_by", "HELD UP BY", TRUE},
    {"subject", "SUBJECT", TRUE},
    {"pid", NULL, FALSE},
    {"tid", NULL, FALSE},
    {"thread", NULL, FALSE},
    {"name", "THREAD", TRUE},
    {"function", "FUNCTION", TRUE},
    {"stack", NULL, FALSE},
    {"api", NULL, FALSE},
    {"object", NULL, FALSE},
    {"place", NULL, FALSE},
    {"description", NULL, FALSE},
    {"longest_ns", NULL, FALSE},
    {"longest_duration_ns", NULL, FALSE},
    {"longest_thread", NULL, FALSE},
    EXAMPLE_COLUMNS,
    {"example_text", "EXAMPLE", FALSE},
    {0},
};

enum { MOST_ROWS = 12, SMALL_PERCENT = 1, MAIN_KINDS = 5 };

Table *latency_table_new(void)
{
    Table *table = table_new(columns);
    table->shape = SHAPE_SECTIONS;
    return table;
}

/* Takes `text`. */
static Cell take_text(const Table *table, char *text)
{
    g_autofree char *owned = text;
    return text && *text ? table_printf(table, "%s", text) : cell_unknown();
}

static char *describe_kind(const Kind *kind)
{
    gint64 count = kind->sorted->len;
    if (count == 0)
        return g_strdup("none finished");
    return g_strdup_printf(
        "%s, median %s, p99 %s", say_count(count, marker_type_names[kind->first->type]),
        say_time(kind_percentile(kind, 50)), say_time(kind_percentile(kind, 99)));
}

static Cell *put_kind(Cell *cell, const Table *table, const Tail *tail, GroupKind group)
{
    const Timeline *timeline = tail->context->timeline;
    const Kind *kind = tail->kind;
    const Channel *channel = &timeline->channels[kind->first->channel];
    const char *provider = tail->context->selection->channels[kind->first->channel].provider,
               *series = timeline_text(timeline, channel->series);
    gboolean has_any = kind->sorted->len > 0;
    g_autofree char *figures = describe_kind(kind);
    *cell++ = table_printf(table, "%s (%s%s%s): %s",
                           group == GROUP_ONE ? timeline_text(timeline, tail->slowest->text)
                                              : kind_name(timeline, kind),
                           provider, *series ? "/" : "", series, figures);
    *cell++ = take_text(table, tail_verdict(tail, group));
    *cell++ = cell_text(provider);
    *cell++ = cell_text(timeline_text(timeline, channel->guid));
    *cell++ = cell_text(series);
    *cell++ = table_printf(table, "%s", kind_name(timeline, kind));
    *cell++ = cell_text(marker_type_names[kind->first->type]);
    *cell++ = cell_integer(kind->sorted->len);
    *cell++ = has_any ? cell_time(kind_percentile(kind, 50)) : cell_unknown();
    *cell++ = has_any ? cell_time(kind_percentile(kind, 99)) : cell_unknown();
    *cell++ = cell_integer(tail->slow->spans);
    *cell++ = cell_time(tail->slow_mean);
    *cell++ = cell_if(tail->shape >= TAIL_ORDINARY, cell_time(tail->typical_mean));
    *cell++ = cell_boolean(tail->slow->inferred > 0);
    return cell;
}

static Cell *put_delay(Cell *cell, const Table *table, const DelayContext *context,
                       const Delay *delay)
{
    const Timeline *timeline = context->timeline;
    gboolean is_sole;
    const Thread *thread = delay_find_thread(timeline, delay, &is_sole);
    TallyKey place = delay_find_place(delay);
    const WaitSite *site = &timeline->sites[place.parts[PLACE_SITE]];
    const Delay *deed = delay_find_deed(delay);
    gboolean is_by_another = delay->key.kind == DELAY_LOCK || delay->key.kind == DELAY_PREEMPTION;
    guint32 stack = is_by_another && deed == delay ? 0 : delay_find_place(deed).parts[PLACE_STACK];
    const Frame *function = deed->key.kind == DELAY_EXECUTION ? delay_context_name(context, stack)
                                                              : frames_place(timeline, stack);
    *cell++ = take_text(table, delay_subject(context, delay));
    cell = report_put_thread(cell, timeline, thread);
    *cell++ = cell_name(thread ? timeline_text(timeline, thread->name) : NULL);
    *cell++ = cell_if(stack != 0, cell_text(frame_name(timeline, function)));
    *cell++ = stack_cell(table, timeline, stack);
    *cell++ = cell_name(timeline_text(timeline, site->api));
    *cell++ = cell_name(timeline_name(timeline, timeline->objects[site->object].name));
    *cell++ = stack_place_cell(table, timeline, place.parts[PLACE_STACK]);
    *cell++ = take_text(table, delay_describe(context, delay));
    return report_put_example(
        cell,
        (Example){delay->longest.time,
                  delay->longest.thread ? timeline_reference(timeline, delay->longest.thread) : 0});
}

/* `cells` has the kind's, up to `cell`. The rest of the differences have the kind DELAY_KINDS. */
static void add_row(Table *table, const Tail *tail, const Difference *difference, Cell *cells,
                    Cell *cell)
{
    const Timeline *timeline = tail->context->timeline;
    const Delay *delay = difference->slow > 0 ? difference->delay : NULL;
    DelayKey key = difference->key;
    const char *cause = key.kind == DELAY_KINDS ? "other" : delay_kind_names[key.kind];
    for (Cell *blank = cell; blank < cells + table->column_count; blank++)
        *blank = cell_unknown();
    *cell++ = cell_time(difference_extra(difference));
    *cell++ = cell_if(
        tail->shape != TAIL_ORDINARY,
        cell_real(percent_of(difference_extra(difference), tail->slow_mean - tail->typical_mean)));
    *cell++ = cell_time(difference->slow);
    *cell++ = cell_if(tail->shape >= TAIL_ORDINARY, cell_time(difference->typical));
    *cell++ = cell_text(key.is_queued ? "queue" : cause);
    *cell++ = cell_if(key.is_queued != 0, cell_text(cause));
    if (delay)
        put_delay(cell, table, tail->context, delay);
    const Marker *example = delay && delay->example ? delay->example : tail->slowest;
    cell = report_put_example(
        cells + table_column(table, "example_ns"),
        (Example){marker_time(example), timeline->channels[example->channel].thread + 1});
    *cell = cell_text(timeline_text(timeline, example->text));
    table_add_row(table, cells);
}

void latency_table_add(Table *table, const Tail *tail, GroupKind group)
{
    Cell cells[TABLE_MAX_COLUMNS], *cell = put_kind(cells, table, tail, group);
    Difference rest = {.key = {DELAY_KINDS}};
    guint shown = 0;
    for (guint i = 0; i < tail->differences->len; i++) {
        const Difference *difference = &g_array_index(tail->differences, Difference, i);
        gint64 size =
            tail->shape == TAIL_ORDINARY ? difference->slow : difference_extra(difference);
        if (difference == tail->lead || (shown < MOST_ROWS && difference->slow > 0 &&
                                         reaches_percent(size, tail->slow_mean, SMALL_PERCENT))) {
            add_row(table, tail, difference, cells, cell);
            shown++;
        } else {
            rest.slow += difference->slow;
            rest.typical += difference->typical;
        }
    }
    if (rest.slow || rest.typical || shown == 0)
        add_row(table, tail, &rest, cells, cell);
}

/* The page chooses spans by their durations and starts. */
static void add_chosen(Table *table, const DelayContext *context, const Kind *kind, Choice choice)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    for (guint i = 0; i < kind->sorted->len; i++)
        if (choice_has(choice, kind_at(kind, i)->span))
            g_ptr_array_add(spans, (void *)kind_at(kind, i)->span);
    if (spans->len == 0)
        return;
    g_autoptr(Delays) typical = tail_sum_peers(context, kind);
    g_autoptr(Tail) tail =
        tail_compare(context, kind, (const Marker *const *)spans->pdata, spans->len, typical);
    latency_table_add(table, tail, GROUP_CHOSEN);
}

static void add_kinds(Table *table, const DelayContext *context)
{
    const Selection *selection = context->selection;
    const ReportOptions *options = &selection->options;
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    gint64 unfinished = 0, matches = 0;
    for (guint i = 0; i < kinds->len && !selection_is_cancelled(selection); i++) {
        const Kind *kind = kinds->pdata[i];
        if ((options->kind && !kind_is_called(selection->timeline, kind, options->kind)) ||
            (options->choice.like && !kind_has(selection->timeline, kind, options->choice.like)))
            continue;
        matches++;
        unfinished += kind->unfinished->len;
        if (options->choice.durations.to > 0) {
            add_chosen(table, context, kind, options->choice);
        } else if (kind->sorted->len > 1) {
            g_autoptr(Tail) tail = tail_of_kind(context, kind, options->tail_percent);
            latency_table_add(table, tail, GROUP_SLOWEST);
        }
    }
    if (matches == 0)
        table->caveat = "There are no spans here. Put cv_span_enter() and cv_span_leave() around "
                        "each request or frame.";
    else if (table->row_count == 0)
        table->caveat = "There are no two finished spans of one kind to compare. --span TEXT "
                        "explains a single one.";
    else if (unfinished > 0)
        table->caveat =
            table_printf(table,
                         "%s without a start or an end cannot be compared. cvviz report "
                         "tasks shows those that were never left.",
                         say_count(unfinished, "span"))
                .text;
}

Table *report_latency(const Selection *selection)
{
    Table *table = latency_table_new();
    g_autoptr(DelayContext) context = delay_context_new(selection);
    if (selection->options.span) {
        g_autoptr(Kind) kind = kind_around(selection, selection->options.span);
        g_autoptr(Tail) tail = tail_of_span(context, kind, selection->options.span);
        latency_table_add(table, tail, GROUP_ONE);
    } else {
        add_kinds(table, context);
    }
    if (table->row_count > 0 && timeline_estimates(selection->timeline))
        table->caveat = table_printf(table,
                                     "%s%sThis capture level sees neither holders nor helpers, and "
                                     "the causes are estimates. Record with --sudo for those.",
                                     table->caveat ? table->caveat : "", table->caveat ? " " : "")
                            .text;
    return table;
}

void report_add_kinds(Table *summary, const Selection *selection)
{
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    for (guint i = 0, shown = 0; i < kinds->len && shown < MAIN_KINDS; i++) {
        const Kind *kind = kinds->pdata[i];
        if (kind->sorted->len < 2)
            continue;
        g_autofree char *figures = describe_kind(kind);
        table_add_row(summary, (Cell[]){cell_text("spans"), table_printf(summary, "%u", ++shown),
                                        table_printf(summary, "%s: %s",
                                                     kind_name(selection->timeline, kind), figures),
                                        cell_unknown()});
    }
}
