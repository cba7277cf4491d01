#include "diff-text.h"

#include "viewer/analysis/compare/diff.h"
#include "viewer/format/units.h"

enum { MAX_ROWS = 10, SMALL_PERCENT = 1 };

static const struct {
    const char *title, *counted; /* what its counts are of, if they are worth showing */
    gboolean is_whole;
} sections[TOPICS] = {
    [TOPIC_WALL] = {NULL, NULL, TRUE},
    [TOPIC_CPU] = {NULL, NULL, TRUE},
    [TOPIC_FINDING] = {"Findings, by the time they cost", NULL, TRUE},
    [TOPIC_STATE] = {"Thread time by state", NULL, FALSE},
    [TOPIC_FUNCTION] = {"CPU time by function", NULL, FALSE},
    [TOPIC_SPAN] = {"Spans", "count", FALSE},
    [TOPIC_P50] = {"Median of spans", "count", FALSE},
    [TOPIC_P99] = {"p99 of spans", "count", FALSE},
    [TOPIC_LOCK] = {"Waits for locks", "waits", FALSE},
};

/* Names come last, so that a long one moves no figure. */
#define LINE "%11s %11s %11s %8s%*s  %s\n"

enum { NAME_INDENT = 46, INTERVAL_WIDTH = 21 };

static gboolean is_known(Cell cell)
{
    return cell.type != CELL_UNKNOWN;
}

char *diff_format_time(Cell cell, const char *plus)
{
    if (!is_known(cell) || cell.integer == 0)
        return g_strdup(is_known(cell) ? "0" : "-");
    g_autofree char *size = units_format_time(ABS(cell.integer));
    return g_strconcat(cell.integer < 0 ? "-" : plus, size, NULL);
}

static char *format_change(double percent)
{
    return percent < 1000 ? g_strdup_printf("%+.1f%%", percent)
                          : g_strdup_printf("%.0fx", percent / 100 + 1);
}

char *diff_format_percent(const Cell *cells)
{
    Cell was = cells[DIFF_BEFORE_COUNT], is = cells[DIFF_AFTER_COUNT];
    if (is_known(was) && is_known(is) && (was.integer == 0 || is.integer == 0))
        return g_strdup(was.integer == 0 ? "new" : "gone");
    if (!is_known(cells[DIFF_PERCENT]))
        return g_strdup(is_known(cells[DIFF_CHANGE]) ? "new" : "-");
    return format_change(cells[DIFF_PERCENT].real);
}

char *diff_format_interval(const Cell *cells)
{
    if (!is_known(cells[DIFF_LOW]))
        return g_strdup("-");
    g_autofree char *low = format_change(cells[DIFF_LOW].real),
                    *high = format_change(cells[DIFF_HIGH].real);
    return g_strdup_printf("%s to %s", low, high);
}

gboolean diff_has_intervals(const Table *table)
{
    Cell wall_time[TABLE_MAX_COLUMNS];
    table->make_row(table, 0, wall_time);
    return is_known(wall_time[DIFF_LOW]);
}

static void append_count(GString *text, Cell count)
{
    if (is_known(count))
        g_string_append_printf(text, "%" G_GINT64_FORMAT, count.integer);
    else
        g_string_append_c(text, '?');
}

static char *format_name(const Cell *cells, const char *counted)
{
    g_autoptr(GString) text = g_string_new(cells[DIFF_NAME].text);
    Cell was = cells[DIFF_BEFORE_SUBJECT], is = cells[DIFF_AFTER_SUBJECT];
    if (is_known(was) || is_known(is))
        g_string_append_printf(text, ": %s", is_known(is) ? is.text : was.text);
    if (is_known(was) && is_known(is) && !g_str_equal(was.text, is.text))
        g_string_append_printf(text, " (was %s)", was.text);
    if (counted) {
        const char *series = is_known(cells[DIFF_SERIES]) ? cells[DIFF_SERIES].text : "";
        Cell owner = cells[is_known(cells[DIFF_PROVIDER]) ? DIFF_PROVIDER : DIFF_KIND];
        g_string_append_printf(text, " (%s%s%s, %s ", owner.text, *series ? "/" : "", series,
                               counted);
        append_count(text, cells[DIFF_BEFORE_COUNT]);
        g_string_append(text, " -> ");
        append_count(text, cells[DIFF_AFTER_COUNT]);
        g_string_append_c(text, ')');
    }
    return output_escape(text->str);
}

static void write_row(FILE *out, const Cell *cells, const char *counted, int width)
{
    g_autofree char *before = diff_format_time(cells[DIFF_BEFORE], ""),
                    *after = diff_format_time(cells[DIFF_AFTER], ""),
                    *change = diff_format_time(cells[DIFF_CHANGE], "+"),
                    *percent = diff_format_percent(cells), *interval = diff_format_interval(cells),
                    *name = format_name(cells, counted);
    fprintf(out, LINE, before, after, change, percent, width, width ? interval : "", name);
}

static gint64 size_of(const Cell *cells)
{
    return MAX(cells[DIFF_BEFORE].integer, cells[DIFF_AFTER].integer);
}

static gboolean is_small_change(const Cell *cells, Topic topic, gint64 total)
{
    if (cells[DIFF_GATED].integer)
        return FALSE;
    /* Other counts vary from run to run, but a span's says that the program did something else. */
    if (topic == TOPIC_SPAN && cells[DIFF_BEFORE_COUNT].integer != cells[DIFF_AFTER_COUNT].integer)
        return FALSE;
    gint64 change = is_known(cells[DIFF_CHANGE]) ? ABS(cells[DIFF_CHANGE].integer) : size_of(cells);
    return change == 0 ||
           change < (topic_percentile(topic) ? size_of(cells) : total) / 100 * SMALL_PERCENT;
}

static gboolean get_row(const Table *table, gsize row, Topic topic, Cell *cells)
{
    table->make_row(table, row, cells);
    /* The percentiles of one span are its total. */
    gboolean is_single = MAX(cells[DIFF_BEFORE_COUNT].integer, cells[DIFF_AFTER_COUNT].integer) < 2;
    return g_str_equal(cells[DIFF_SECTION].text, topic_names[topic]) &&
           !(topic_percentile(topic) && is_single && !cells[DIFF_GATED].integer) &&
           (topic != TOPIC_STATE || size_of(cells) > 0);
}

/* Returns how many rows it left out. */
static gsize write_section(FILE *out, const Table *table, Topic topic, int width)
{
    Cell cells[TABLE_MAX_COLUMNS];
    gint64 before = 0, after = 0;
    gsize count = 0, shown = 0;
    for (gsize row = 0; row < table->row_count; row++) {
        if (get_row(table, row, topic, cells)) {
            before += cells[DIFF_BEFORE].integer;
            after += cells[DIFF_AFTER].integer;
            count++;
        }
    }
    if (count > 0 && sections[topic].title)
        fprintf(out, "\n%s\n", sections[topic].title);
    for (gsize row = 0; row < table->row_count; row++) {
        if (get_row(table, row, topic, cells) &&
            (sections[topic].is_whole || ((shown < MAX_ROWS || cells[DIFF_GATED].integer) &&
                                          !is_small_change(cells, topic, MAX(before, after))))) {
            write_row(out, cells, sections[topic].counted, width);
            shown++;
        }
    }
    if (shown < count)
        fprintf(out, "%*s(%zu %s)\n", NAME_INDENT + width, "", count - shown,
                shown ? "more, with smaller changes" : "with little or no change");
    return count - shown;
}

void output_diff_text(FILE *out, const Document *document)
{
    int width = diff_has_intervals(document->table) ? INTERVAL_WIDTH : 0;
    fprintf(out, LINE, "BEFORE", "AFTER", "CHANGE", "PERCENT", width, width ? "95% INTERVAL" : "",
            "NAME");
    gsize omitted = 0;
    for (Topic topic = 0; topic < TOPICS; topic++)
        omitted += write_section(out, document->table, topic, width);
    if (omitted > 0)
        fputs("\nSmall changes are left out. --format csv or json has every row.\n", out);
    output_text_warnings(out, document);
}
