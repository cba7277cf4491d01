#include "speedup-text.h"

#include "viewer/analysis/compare/speedup.h"
#include "viewer/format/units.h"

enum { BAR_WIDTH = 48, TEXT_WIDTH = 78 };

#define LINE "%7s %11s %9s %11s %11s  %s\n"

static gboolean get_row(const Table *table, gsize row, const char *section, Cell *cells)
{
    if (row >= table->row_count)
        return FALSE;
    table->make_row(table, row, cells);
    return g_str_equal(cells[SPEEDUP_SECTION].text, section);
}

static double value_of(Cell cell)
{
    return cell.type == CELL_REAL ? cell.real : (double)cell.integer;
}

/* A real number here is a factor. */
static char *format_figure(Cell cell)
{
    if (cell.type == CELL_UNKNOWN)
        return g_strdup("-");
    return cell.type == CELL_REAL ? g_strdup_printf("%.2fx", cell.real)
                                  : units_format_time(cell.integer);
}

static char *format_finding(const Cell *cells)
{
    if (cells[SPEEDUP_PATTERN].type != CELL_TEXT)
        return g_strdup(cells[SPEEDUP_CPU].type == CELL_UNKNOWN ? "-" : "none");
    Cell subject = cells[SPEEDUP_SUBJECT];
    g_autofree char *text = g_strjoin(": ", cells[SPEEDUP_PATTERN].text,
                                      subject.type == CELL_TEXT ? subject.text : NULL, NULL);
    return output_escape(text);
}

static void write_run(FILE *out, const Cell *cells)
{
    Cell share = cells[SPEEDUP_EFFICIENCY];
    g_autofree char *threads = g_strdup_printf("%" G_GINT64_FORMAT, cells[SPEEDUP_THREADS].integer),
                    *wall = format_figure(cells[SPEEDUP_WALL]),
                    *speedup = format_figure(cells[SPEEDUP_FACTOR]),
                    *cpu = format_figure(cells[SPEEDUP_CPU]), *finding = format_finding(cells);
    g_autofree char *efficiency =
        share.type == CELL_REAL ? g_strdup_printf("%.0f%%", share.real) : g_strdup("-");
    fprintf(out, LINE, threads, wall, speedup, efficiency, cpu, finding);
}

static void write_bar(FILE *out, gint64 threads, Cell figure, double ideal, double most)
{
    int length = (int)(value_of(figure) / most * BAR_WIDTH + 0.5);
    int mark = (int)(ideal / most * BAR_WIDTH + 0.5);
    g_autofree char *label = format_figure(figure);
    fprintf(out, "%7" G_GINT64_FORMAT " %11s  ", threads, label);
    for (int i = 0; i < MAX(length, mark + 1); i++)
        fputc(i == mark ? '|' : i < length ? '#' : ' ', out);
    fputc('\n', out);
}

/* The ideal CPU time is that of the first run. */
static double ideal_of(int column, const Cell *first, const Cell *cells)
{
    return value_of(column == SPEEDUP_FACTOR ? cells[SPEEDUP_IDEAL] : first[column]);
}

static void write_plot(FILE *out, const Table *table, const char *title, int column)
{
    Cell first[TABLE_MAX_COLUMNS], cells[TABLE_MAX_COLUMNS];
    if (!get_row(table, 0, "run", first) || first[column].type == CELL_UNKNOWN)
        return;
    double most = 1;
    for (gsize row = 0; get_row(table, row, "run", cells); row++)
        most = MAX(most, MAX(value_of(cells[column]), ideal_of(column, first, cells)));
    fprintf(out, "\n%s (| is the ideal)\n", title);
    for (gsize row = 0; get_row(table, row, "run", cells); row++)
        write_bar(out, cells[SPEEDUP_THREADS].integer, cells[column],
                  ideal_of(column, first, cells), most);
}

static void write_paragraph(FILE *out, const char *text)
{
    g_autofree char *escaped = output_escape(text);
    g_auto(GStrv) words = g_strsplit(escaped, " ", -1);
    glong width = 0;
    for (char **word = words; *word; word++) {
        glong length = 1 + g_utf8_strlen(*word, -1);
        if (width > 0 && width + length > TEXT_WIDTH) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%s%s", width ? " " : "  ", *word);
        width += length;
    }
    fputc('\n', out);
}

static void write_finding(FILE *out, const Cell *cells)
{
    g_autofree char *finding = format_finding(cells), *lost = format_figure(cells[SPEEDUP_LOST]);
    fprintf(out, "\n%s costs %s of CPU time\n", finding, lost);
    write_paragraph(out, cells[SPEEDUP_EVIDENCE].text);
    write_paragraph(out, cells[SPEEDUP_ADVICE].text);
}

void output_scale_text(FILE *out, const Document *document)
{
    const Table *table = document->table;
    Cell cells[TABLE_MAX_COLUMNS];
    gsize row = 0;
    fprintf(out, LINE, "THREADS", "WALL TIME", "SPEED-UP", "EFFICIENCY", "CPU TIME",
            "FIRST FINDING");
    for (; get_row(table, row, "run", cells); row++)
        write_run(out, cells);
    write_plot(out, table, "Speed-up", SPEEDUP_FACTOR);
    write_plot(out, table, "CPU time", SPEEDUP_CPU);
    if (get_row(table, row, "finding", cells))
        write_finding(out, cells);
    output_text_warnings(out, document);
}
