/* The route "report": the terminal's tables, searched, sorted and paged. */
#include "query.h"
#include "request.h"
#include "viewer/analysis/reports/report-options.h"
#include "viewer/analysis/tables/arrange.h"
#include "viewer/format/error.h"
#include "viewer/output/output.h"

/* `sort` is a column's name, after a minus for the largest first. */
static gboolean sort_rows(Table **table, const char *sort, const Cancellation *cancellation,
                          GError **error)
{
    gboolean descending = *sort == '-';
    const Column *columns = (*table)->columns;
    const Column *column = choose("column", sort + descending, columns, sizeof *columns, error);
    if (column)
        *table = arrange_sort(*table, column - columns, descending, cancellation);
    return column != NULL;
}

static gboolean write_table(Request *request, const Report *report, OutputFormat format,
                            GError **error)
{
    const char *search = query_get_text(request->query, "search"),
               *sort = query_get_text(request->query, "sort");
    gint64 offset = 0, limit = -1;
    if (!query_get_integer(request->query, "offset", (Interval){0, G_MAXINT64}, &offset, error) ||
        !query_get_integer(request->query, "limit", (Interval){0, G_MAXINT64}, &limit, error))
        return FALSE;

    const Cancellation *cancellation = request->selection.cancellation;
    g_autoptr(Table) table = report->make(&request->selection);
    if ((search || sort) && table->shape != SHAPE_GRID)
        return fail_usage(error,
                          "the rows of %s have an order of their own, and take no search or sort",
                          report->name);
    if (search)
        table = arrange_search(table, search, cancellation);
    if (sort && !sort_rows(&table, sort, cancellation, error))
        return FALSE;
    if (offset > 0 || limit >= 0)
        table = arrange_page(table, offset, limit >= 0 ? (gsize)limit : G_MAXSIZE);
    format(request->json.out, &(Document){report->name, &request->selection, table});
    return TRUE;
}

static gboolean choose_thread(Request *request, const Report *report, GError **error)
{
    Selection *selection = &request->selection;
    gint64 number = -1;
    if (!query_get_integer(request->query, "thread",
                           (Interval){0, (gint64)selection->timeline->thread_count - 1}, &number,
                           error))
        return FALSE;
    if (number < 0)
        return TRUE;
    selection->options.thread = (guint32)number + 1;
    return (report->takes & TAKES_THREAD) ||
           fail_usage(error, "the report %s takes no thread", report->name);
}

static gboolean choose_spans(Request *request, const Report *report, GError **error)
{
    ReportOptions *options = &request->selection.options;
    if (query_get_text(request->query, "span") && !(report->takes & TAKES_SPAN))
        return fail_usage(error, "the report %s takes no span", report->name);
    if (query_get_text(request->query, "like") && !(report->takes & TAKES_TAIL))
        return fail_usage(error, "the report %s takes no like", report->name);
    /* A kind takes the place of the span that cvviz view --span chose. */
    if (query_get_text(request->query, "like"))
        options->span = NULL;
    return request_get_span(request, "span", &options->span, error) &&
           request_get_choice(request, &options->choice, error);
}

gboolean route_report(Request *request, GError **error)
{
    GHashTable *query = request->query;
    g_auto(OptionTexts) texts = {
        .state = g_strdup(query_get_text(query, "state")),
        .noise = g_strdup(query_get_text(query, "noise")),
        .interval = g_strdup(query_get_text(query, "interval")),
        .text = g_strdup(query_get_text(query, "text")),
        .by = g_strdup(query_get_text(query, "by")),
        .at = g_strdup(query_get_text(query, "at")),
        .kind = g_strdup(query_get_text(query, "kind")),
        .tail = g_strdup(query_get_text(query, "tail")),
        .focus = g_strdup(query_get_text(query, "focus")),
        .my_code = query_is_set(query, "my_code"),
        .bottom_up = query_is_set(query, "bottom_up"),
        .fold = query_is_set(query, "fold"),
    };
    request->selection.options.keeps_unmatched = query_is_set(query, "unmatched");
    if (query_get_text(query, "end") && !request_get_path_range(request, error))
        return FALSE;
    const char *format_name = query_get_text(query, "format");
    const Report *report = report_find(request->argument, error);
    OutputFormat format =
        report ? output_find_format(format_name ? format_name : "json", error) : NULL;
    if (format && format != output_json)
        request->content_type =
            format == output_csv ? "text/csv; charset=utf-8" : "text/plain; charset=utf-8";
    return format && option_texts_check(report, &texts, error) &&
           choose_spans(request, report, error) &&
           option_texts_interpret(report, &texts, &request->selection, error) &&
           choose_thread(request, report, error) && write_table(request, report, format, error);
}
