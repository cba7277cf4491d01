#include "diff.h"

#include <string.h>

static const Column columns[DIFF_COLUMNS + 1] = {
    [DIFF_SECTION] = {.name = "section"},
    [DIFF_NAME] = {.name = "name"},
    [DIFF_BEFORE] = {.name = "before_ns"},
    [DIFF_AFTER] = {.name = "after_ns"},
    [DIFF_CHANGE] = {.name = "change_ns"},
    [DIFF_PERCENT] = {.name = "change_percent"},
    [DIFF_BEFORE_COUNT] = {.name = "before_count"},
    [DIFF_AFTER_COUNT] = {.name = "after_count"},
    [DIFF_KIND] = {.name = "kind"},
    [DIFF_PROVIDER] = {.name = "provider"},
    [DIFF_SERIES] = {.name = "series"},
    [DIFF_BEFORE_SUBJECT] = {.name = "before_subject"},
    [DIFF_AFTER_SUBJECT] = {.name = "after_subject"},
};

typedef struct {
    Cell cells[DIFF_COLUMNS];
} Row;

static const Measure *find_only(const Measures *measures, const char *pattern)
{
    const GPtrArray *findings = measures->lists[TOPIC_FINDING];
    const Measure *only = NULL;
    gint64 count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Measure *finding = findings->pdata[i];
        if (g_str_equal(finding->key.name, pattern)) {
            only = finding;
            count += finding->count;
        }
    }
    return count == 1 ? only : NULL;
}

/*
 * A finding's subject may be an address or an id, which differs between runs. So findings also
 * match by pattern alone, if that is unambiguous.
 */
static const Measure *find_match(const Measures *own, const Measures *other, Topic topic,
                                 const Measure *measure)
{
    const Measure *match = measures_find(other, topic, &measure->key);
    if (!match && topic == TOPIC_FINDING && find_only(own, measure->key.name))
        return find_only(other, measure->key.name);
    return match;
}

/* What a recording could have shown and does not have is zero. */
static Cell time_cell(const Measures *measures, Topic topic, const Measure *measure)
{
    return cell_if(measures->is_known[topic], cell_time(measure ? measure->ns : 0));
}

static Cell count_cell(const Measures *measures, Topic topic, const Measure *measure)
{
    gboolean is_counted = topic == TOPIC_SPAN || topic == TOPIC_LOCK || topic == TOPIC_FINDING;
    return cell_if(is_counted && measures->is_known[topic],
                   cell_integer(measure ? measure->count : 0));
}

static void add_row(GArray *rows, Topic topic, const MeasureKey *key, const Measures *before,
                    const Measure *was, const Measures *after, const Measure *is)
{
    Cell from = time_cell(before, topic, was), to = time_cell(after, topic, is);
    gboolean is_known = from.type != CELL_UNKNOWN && to.type != CELL_UNKNOWN;
    gint64 change = to.integer - from.integer;
    Row row = {{
        [DIFF_SECTION] = cell_text(topic_names[topic]),
        [DIFF_NAME] = cell_text(key->name),
        [DIFF_BEFORE] = from,
        [DIFF_AFTER] = to,
        [DIFF_CHANGE] = cell_if(is_known, cell_time(change)),
        [DIFF_PERCENT] = cell_if(is_known && (from.integer > 0 || change == 0),
                                 cell_real(100.0 * (double)change / (double)MAX(from.integer, 1))),
        [DIFF_BEFORE_COUNT] = count_cell(before, topic, was),
        [DIFF_AFTER_COUNT] = count_cell(after, topic, is),
        [DIFF_KIND] = cell_text(key->kind),
        [DIFF_PROVIDER] = cell_text(key->provider),
        [DIFF_SERIES] = cell_text(key->series),
        [DIFF_BEFORE_SUBJECT] = cell_text(was ? was->key.subject : NULL),
        [DIFF_AFTER_SUBJECT] = cell_text(is ? is->key.subject : NULL),
    }};
    g_array_append_val(rows, row);
}

/* Rows whose change is unknown come last, ordered by the one time that is known. */
static int compare_rows(const void *a, const void *b)
{
    const Cell *sides[] = {((const Row *)a)->cells, ((const Row *)b)->cells};
    gint64 changes[2], sizes[2];
    for (int i = 0; i < 2; i++) {
        const Cell *cells = sides[i];
        changes[i] = cells[DIFF_CHANGE].type == CELL_UNKNOWN ? -1 : ABS(cells[DIFF_CHANGE].integer);
        sizes[i] = MAX(cells[DIFF_BEFORE].integer, cells[DIFF_AFTER].integer);
    }
    if (changes[0] != changes[1])
        return changes[0] < changes[1] ? 1 : -1;
    if (sizes[0] != sizes[1])
        return sizes[0] < sizes[1] ? 1 : -1;
    return strcmp(sides[0][DIFF_NAME].text, sides[1][DIFF_NAME].text);
}

static void add_section(Table *table, Topic topic, const Measures *before, const Measures *after)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint i = 0; i < before->lists[topic]->len; i++) {
        const Measure *was = before->lists[topic]->pdata[i];
        add_row(rows, topic, &was->key, before, was, after, find_match(before, after, topic, was));
    }
    for (guint i = 0; i < after->lists[topic]->len; i++) {
        const Measure *is = after->lists[topic]->pdata[i];
        if (!find_match(after, before, topic, is))
            add_row(rows, topic, &is->key, before, NULL, after, is);
    }
    g_array_sort(rows, compare_rows);
    for (guint i = 0; i < rows->len; i++)
        table_add_row(table, g_array_index(rows, Row, i).cells);
}

Table *diff_table(const Measures *before, const Measures *after)
{
    Table *table = table_new(columns);
    for (Topic topic = 0; topic < TOPICS; topic++)
        add_section(table, topic, before, after);
    return table;
}
