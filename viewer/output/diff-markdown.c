/*
 * The program's own texts stand in code spans and code blocks only. Anywhere else a forge would
 * follow their links, and notify whoever an "@" names.
 */
#include "diff-markdown.h"

#include <math.h>
#include <string.h>

#include "diff-text.h"
#include "viewer/analysis/compare/diff.h"

enum { MOST_CAUSES = 3, MOST_WARNINGS = 5, CAUSE_PERCENT = 5 };

static void write_code(FILE *out, const char *raw, gboolean is_in_table)
{
    g_autofree char *text = output_escape(raw);
    gsize longest = 0;
    for (const char *at = text; *at; at += MAX(strspn(at, "`"), 1))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    const char *padding = longest > 0 || !*text ? " " : "";
    fprintf(out, "%s%s", fence, padding);
    for (const char *at = text; *at; at++)
        fprintf(out, "%s%c", is_in_table && *at == '|' ? "\\" : "", *at);
    fprintf(out, "%s%s", padding, fence);
}

static gboolean is_of(const Cell *cells, Topic topic)
{
    return g_str_equal(cells[DIFF_SECTION].text, topic_names[topic]);
}

static void write_name(FILE *out, const Cell *cells, gboolean is_in_table)
{
    if (is_of(cells, TOPIC_WALL) || is_of(cells, TOPIC_CPU)) {
        fputs(cells[DIFF_NAME].text, out);
        return;
    }
    fprintf(out, "%s of ", cells[DIFF_SECTION].text);
    write_code(out, cells[DIFF_NAME].text, is_in_table);
}

static Verdict verdict_of(const Cell *cells)
{
    Verdict verdict = VERDICT_FAIL;
    while (verdict && (cells[DIFF_VERDICT].type == CELL_UNKNOWN ||
                       !g_str_equal(cells[DIFF_VERDICT].text, verdict_names[verdict])))
        verdict--;
    return verdict;
}

static void write_measure(FILE *out, const Cell *cells, gboolean has_intervals, gboolean is_judged)
{
    g_autofree char *before = diff_format_time(cells[DIFF_BEFORE], ""),
                    *after = diff_format_time(cells[DIFF_AFTER], ""),
                    *percent = diff_format_percent(cells), *interval = diff_format_interval(cells);
    fputs("| ", out);
    write_name(out, cells, TRUE);
    fprintf(out, " | %s | %s | %s |", before, after, percent);
    if (has_intervals)
        fprintf(out, " %s |", interval);
    if (is_judged)
        fprintf(out, " %s |", verdict_of(cells) ? cells[DIFF_VERDICT].text : "");
    fputc('\n', out);
}

static void write_measures(FILE *out, const Table *table)
{
    static const char *const headings[] = {"what changed", "passed", "cannot tell", "failed"};
    Cell cells[TABLE_MAX_COLUMNS];
    Verdict worst = VERDICT_NONE;
    for (gsize row = 0; row < table->row_count; row++) {
        table->make_row(table, row, cells);
        worst = MAX(worst, verdict_of(cells));
    }
    gboolean has_intervals = diff_has_intervals(table);
    fprintf(out, "### Performance: %s\n\n| Measure | Before | After | Change |%s%s\n",
            headings[worst], has_intervals ? " 95% interval |" : "", worst ? " Gate |" : "");
    fprintf(out, "|---|--:|--:|--:|%s%s\n", has_intervals ? "--:|" : "", worst ? "---|" : "");
    for (gsize row = 0; row < table->row_count; row++) {
        table->make_row(table, row, cells);
        if (cells[DIFF_GATED].integer || is_of(cells, TOPIC_WALL) || is_of(cells, TOPIC_CPU))
            write_measure(out, cells, has_intervals, worst != VERDICT_NONE);
    }
    table->make_row(table, 0, cells);
    if (has_intervals)
        fprintf(out, "\nMedians of %d runs before and %d after.\n",
                (int)cells[DIFF_BEFORE_RUNS].integer, (int)cells[DIFF_AFTER_RUNS].integer);
}

static void write_reasons(FILE *out, const Table *table)
{
    Cell cells[TABLE_MAX_COLUMNS];
    for (gsize row = 0; row < table->row_count; row++) {
        table->make_row(table, row, cells);
        if (cells[DIFF_REASON].type == CELL_UNKNOWN)
            continue;
        fputs("\nThe ", out);
        write_name(out, cells, FALSE);
        fprintf(out, " %s.\n", cells[DIFF_REASON].text);
    }
}

/*
 * A finding that came or went, or a function or lock whose change is large and beyond the spread.
 */
static gboolean is_cause(const Cell *cells, gint64 wall_time)
{
    if (cells[DIFF_CHANGE].type == CELL_UNKNOWN)
        return FALSE;
    if (is_of(cells, TOPIC_FINDING))
        return (cells[DIFF_BEFORE_COUNT].integer == 0) != (cells[DIFF_AFTER_COUNT].integer == 0);
    return (is_of(cells, TOPIC_FUNCTION) || is_of(cells, TOPIC_LOCK)) &&
           ABS(cells[DIFF_CHANGE].integer) >= wall_time / 100 * CAUSE_PERCENT &&
           (cells[DIFF_LOW].type == CELL_UNKNOWN ||
            signbit(cells[DIFF_LOW].real) == signbit(cells[DIFF_HIGH].real));
}

static void write_cause(FILE *out, const Cell *cells)
{
    g_autofree char *before = diff_format_time(cells[DIFF_BEFORE], ""),
                    *after = diff_format_time(cells[DIFF_AFTER], "");
    if (!is_of(cells, TOPIC_FINDING)) {
        fputs(is_of(cells, TOPIC_LOCK) ? "- Waits for " : "- CPU time in ", out);
        write_code(out, cells[DIFF_NAME].text, FALSE);
        fprintf(out, ": from %s to %s\n", before, after);
        return;
    }
    gboolean is_new = cells[DIFF_BEFORE_COUNT].integer == 0;
    fprintf(out, "- %s: %s, ", is_new ? "New" : "Gone", cells[DIFF_NAME].text);
    write_code(out, cells[is_new ? DIFF_AFTER_SUBJECT : DIFF_BEFORE_SUBJECT].text, FALSE);
    fprintf(out, ", at a cost of %s\n", is_new ? after : before);
}

static void write_causes(FILE *out, const Table *table)
{
    Cell cells[TABLE_MAX_COLUMNS];
    table->make_row(table, 0, cells);
    gint64 wall_time = cells[DIFF_BEFORE].integer;
    const char *section = NULL;
    int shown = 0;
    for (gsize row = 0; row < table->row_count; row++) {
        table->make_row(table, row, cells);
        if (!is_cause(cells, wall_time))
            continue;
        fputs(section ? "" : "\n", out);
        shown = g_strcmp0(section, cells[DIFF_SECTION].text) == 0 ? shown + 1 : 0;
        section = cells[DIFF_SECTION].text;
        if (shown < MOST_CAUSES)
            write_cause(out, cells);
    }
}

void output_diff_markdown(FILE *out, const Document *document)
{
    write_measures(out, document->table);
    write_reasons(out, document->table);
    write_causes(out, document->table);
    g_autoptr(GPtrArray) warnings = output_warnings(document);
    if (warnings->len > 0)
        fputs("\nWarnings:\n\n", out);
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++) {
        g_autofree char *text = output_escape(warnings->pdata[i]);
        fprintf(out, "    %s\n", text);
    }
    if (warnings->len > MOST_WARNINGS)
        fprintf(out, "    (and %u more, which --format text has)\n", warnings->len - MOST_WARNINGS);
}
