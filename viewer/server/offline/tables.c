#include "tables.h"

#include "viewer/analysis/reports/reports.h"
#include "viewer/analysis/tables/arrange.h"
#include "viewer/output/output.h"

enum { MOST_MARKERS = 20000, FEWEST_STEPS = 500, MOST_STEPS = 8000, PROCESSES_OF_A_STEP = 12 };

/* For each row, what a search looks in. */
static void write_search_keys(Json *json, const Table *table)
{
    json_open(json, "keys", '[');
    for (gsize row = 0; row < table->row_count; row++) {
        g_autofree char *key = arrange_search_key(table, row);
        json_text(json, NULL, key);
    }
    json_close(json, ']');
}

/* For each column of text, each row's place in its order. */
static void write_ranks(Json *json, const Table *table)
{
    json_open(json, "ranks", '{');
    for (gsize column = 0; table->shape == SHAPE_GRID && column < table->column_count; column++) {
        g_autofree gint64 *ranks = arrange_rank_texts(table, column);
        if (ranks)
            json_integers(json, table->columns[column].name, ranks, table->row_count);
    }
    json_close(json, '}');
}

static void write_table(Json *json, const char *key, const Document *document)
{
    json_open(json, key, '{');
    json_begin_foreign(json, "table");
    output_json(json->out, document);
    write_search_keys(json, document->table);
    write_ranks(json, document->table);

    g_autofree char *csv = NULL;
    size_t size;
    FILE *stream = open_memstream(&csv, &size);
    output_csv(stream, document);
    fclose(stream);
    json_text(json, "csv", csv);
    json_close(json, '}');
}

/* Takes the table. It keeps the alerts, then what lies where nothing merged, then the earliest. */
static Table *cut_markers(Table *table, const Budget *budget)
{
    gsize type = table_column(table, "type"), start = table_column(table, "start_ns"),
          all = table->row_count;
    g_autofree guint8 *ranks = g_new(guint8, all);
    gsize room[3] = {0};
    for (gsize row = 0; row < all; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        ranks[row] =
            g_str_equal(cells[type].text, marker_type_names[MARKER_ALERT])                   ? 0
            : budget_touches(budget, (Interval){cells[start].integer, cells[start].integer}) ? 1
                                                                                             : 2;
        room[ranks[row]]++;
    }
    for (gsize rank = 0, left = MOST_MARKERS; rank < G_N_ELEMENTS(room); left -= room[rank++])
        room[rank] = MIN(room[rank], left);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (gsize row = 0; row < all; row++)
        if (room[ranks[row]] > 0 && room[ranks[row]]--)
            g_array_append_val(rows, row);
    Table *cut = arrange_pick(table, rows);
    cut->caveat =
        table_printf(cut,
                     "This page lists and searches %d of the %zu markers: the alerts, those "
                     "around the slowest examples, and the earliest.",
                     MOST_MARKERS, all)
            .text;
    return cut;
}

static void write_report(Json *json, const Report *report, const Selection *selection,
                         const Budget *budget)
{
    const ReportOptions *options = &selection->options;
    g_autoptr(Table) table = report->make(selection);
    if (report->make == report_markers && budget && budget->pixel &&
        table->row_count > MOST_MARKERS)
        table = cut_markers(table, budget);
    g_autofree char *key =
        g_strconcat(report->name, options->state == ANY_STATE ? "" : ":",
                    options->state == ANY_STATE ? "" : state_names[options->state],
                    options->is_bottom_up ? ":bottom_up" : "", NULL);
    write_table(json, key, &(Document){report->name, selection, table});
}

static void write_tree(Json *json, const Report *report, Selection selection, int state)
{
    selection.options.state = state;
    selection.options.noise_percent = 0.1;
    write_report(json, report, &selection, NULL);
    selection.options.is_bottom_up = TRUE;
    write_report(json, report, &selection, NULL);
}

static void write_reports(Json *json, Selection selection, const Budget *budget)
{
    selection.options.state = ANY_STATE;
    selection.options.interval = selection.range.to - selection.range.from;
    json_open(json, "reports", '{');
    for (const Report *report = reports; report->name; report++) {
        for (int state = 0; report->make == report_blocking && state < STATES; state++)
            write_tree(json, report, selection, state);
        if (report->make == report_execution)
            write_tree(json, report, selection, ANY_STATE);
        else if (report->make != report_blocking && report->make != report_segments &&
                 report->make != report_critical_path && !(report->takes & TAKES_INSTANT))
            write_report(json, report, &selection, budget);
    }
    json_close(json, '}');
}

static void write_document(Json *json, const Document *document)
{
    json_verbatim(json, "", 0);
    output_json(json->out, document);
}

static void write_steps(Json *json, Selection selection)
{
    Interval range = selection.range;
    json_open(json, "steps", '[');
    for (int count = FEWEST_STEPS; count <= MOST_STEPS; count *= 4) {
        selection.options.interval = (range.to - range.from) / count + 1;
        g_autoptr(Table) table = report_utilization(&selection);
        write_document(json, &(Document){"utilization", NULL, table});
    }
    json_close(json, ']');
    json_open(json, "step_processes", '[');
    for (gint64 step = (range.to - range.from) / FEWEST_STEPS + 1, time = range.from;
         time < range.to; time += step) {
        selection.range = (Interval){time, MIN(time + step, range.to)};
        g_autoptr(Table) table = arrange_page(report_processes(&selection), 0, PROCESSES_OF_A_STEP);
        write_document(json, &(Document){"processes", &selection, table});
    }
    json_close(json, ']');
}

void offline_write_tables(Json *json, const Selection *selection, const Budget *budget)
{
    write_reports(json, *selection, budget);
    write_steps(json, *selection);
}
