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
    [DIFF_LOW] = {.name = "change_low_percent"},
    [DIFF_HIGH] = {.name = "change_high_percent"},
    [DIFF_BEFORE_RUNS] = {.name = "before_runs"},
    [DIFF_AFTER_RUNS] = {.name = "after_runs"},
    [DIFF_GATED] = {.name = "gated"},
    [DIFF_VERDICT] = {.name = "verdict"},
    [DIFF_REASON] = {.name = "reason"},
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

static Cell count_cell(const Pairing *pairing, guint first, guint end, gboolean is_known)
{
    Topic topic = pairing->topic;
    g_autofree gint64 *counts = g_new(gint64, end - first);
    for (guint run = first; run < end; run++)
        counts[run - first] = pairing->found[run] ? pairing->found[run]->count : 0;
    gboolean is_counted = topic == TOPIC_SPAN || topic == TOPIC_LOCK || topic == TOPIC_FINDING;
    return cell_if(topic_percentile(topic) || (is_counted && is_known),
                   cell_integer(times_median((Times){counts, end - first})));
}

static const Measure *find_first(const Pairing *pairing, guint first, guint end)
{
    while (first < end && !pairing->found[first])
        first++;
    return first < end ? pairing->found[first] : NULL;
}

/* Spans keep their numbers in their name where every run has the same. */
static const char *find_name(const Pairing *pairing)
{
    const char *name = NULL;
    for (guint run = 0; run < pairing->count; run++) {
        const Measure *measure = pairing->found[run];
        const char *own = measure && measure->spans
                              ? kind_name(pairing->runs[run]->selection->timeline, measure->spans)
                              : NULL;
        if (own && name && !g_str_equal(own, name))
            return measure->key.name;
        name = own ? own : name;
    }
    return name ? name : find_first(pairing, 0, pairing->count)->key.name;
}

static Row make_row(const Pairing *pairing)
{
    Times before = pairing_times(pairing, FALSE, NULL), after = pairing_times(pairing, TRUE, NULL);
    Change change = change_between(before, after);
    g_free(before.values);
    g_free(after.values);
    gboolean is_known = before.count > 0 && after.count > 0;
    guint middle = pairing->before_count;
    const Measure *was = find_first(pairing, 0, middle),
                  *is = find_first(pairing, middle, pairing->count);
    const MeasureKey *key = &find_first(pairing, 0, pairing->count)->key;
    return (Row){{
        [DIFF_SECTION] = cell_text(topic_names[pairing->topic]),
        [DIFF_NAME] = cell_text(find_name(pairing)),
        [DIFF_BEFORE] = cell_if(before.count > 0, cell_time(change.before)),
        [DIFF_AFTER] = cell_if(after.count > 0, cell_time(change.after)),
        [DIFF_CHANGE] = cell_if(is_known, cell_time(change.after - change.before)),
        [DIFF_PERCENT] = cell_if(is_known && (change.before > 0 || change.after == 0),
                                 cell_real(change.percent)),
        [DIFF_BEFORE_COUNT] = count_cell(pairing, 0, middle, before.count > 0),
        [DIFF_AFTER_COUNT] = count_cell(pairing, middle, pairing->count, after.count > 0),
        [DIFF_KIND] = cell_text(key->kind),
        [DIFF_PROVIDER] = cell_text(key->provider),
        [DIFF_SERIES] = cell_text(key->series),
        [DIFF_BEFORE_SUBJECT] = cell_text(was ? was->key.subject : NULL),
        [DIFF_AFTER_SUBJECT] = cell_text(is ? is->key.subject : NULL),
        [DIFF_LOW] = cell_if(change.has_interval, cell_real(change.low_percent)),
        [DIFF_HIGH] = cell_if(change.has_interval, cell_real(change.high_percent)),
        [DIFF_BEFORE_RUNS] = cell_integer(before.count),
        [DIFF_AFTER_RUNS] = cell_integer(after.count),
    }};
}

/* What only a few runs of each side have is an accident of those. */
static gboolean is_rare(const Pairing *pairing)
{
    guint counts[2] = {0};
    for (guint run = 0; run < pairing->count; run++)
        counts[run >= pairing->before_count] += pairing->found[run] != NULL;
    return 2 * counts[0] < pairing->before_count &&
           2 * counts[1] < pairing->count - pairing->before_count;
}

static Verdict add_row(GArray *rows, const Table *table, const Pairing *pairing, const Gate *gate)
{
    gboolean is_gated = gate_covers(gate, pairing);
    if (!is_gated && is_rare(pairing))
        return VERDICT_NONE;
    g_autofree char *reason = NULL;
    Verdict verdict =
        is_gated && gate->has_limit ? gate_judge(gate, pairing, &reason) : VERDICT_NONE;
    Row row = make_row(pairing);
    row.cells[DIFF_GATED] = cell_boolean(is_gated);
    row.cells[DIFF_VERDICT] = cell_text(verdict_names[verdict]);
    row.cells[DIFF_REASON] = reason ? table_printf(table, "%s", reason) : cell_unknown();
    g_array_append_val(rows, row);
    return verdict;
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

/* Finds a measure of the run `own` in the later runs. Each measure gets into one row. */
static void pair_up(Pairing *pairing, guint own, const Measure *measure, GHashTable *taken)
{
    for (guint run = 0; run < pairing->count; run++) {
        const Measure *match =
            run > own ? find_match(pairing->runs[own], pairing->runs[run], pairing->topic, measure)
                      : NULL;
        pairing->found[run] = match && g_hash_table_add(taken, (void *)match) ? match : NULL;
    }
    pairing->found[own] = measure;
}

static void add_section(Table *table, Pairing *pairing, const Gate *gate, Verdict *worst)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint run = 0; run < pairing->count; run++) {
        const GPtrArray *list = pairing->runs[run]->lists[pairing->topic];
        for (guint i = 0; i < list->len; i++) {
            if (g_hash_table_contains(taken, list->pdata[i]))
                continue;
            pair_up(pairing, run, list->pdata[i], taken);
            Verdict verdict = add_row(rows, table, pairing, gate);
            *worst = MAX(*worst, verdict);
        }
    }
    g_array_sort(rows, compare_rows);
    for (guint i = 0; i < rows->len; i++)
        table_add_row(table, g_array_index(rows, Row, i).cells);
}

Table *diff_table(const Measures *const *runs, guint count, guint before_count, const Gate *gate,
                  Verdict *worst)
{
    Table *table = table_new(columns);
    g_autofree const Measure **found = g_new(const Measure *, count);
    *worst = VERDICT_NONE;
    for (Topic topic = 0; topic < TOPICS; topic++)
        add_section(table, &(Pairing){runs, count, before_count, topic, found}, gate, worst);
    return table;
}

char *diff_describe_row(const Cell *cells)
{
    return cells[DIFF_KIND].type == CELL_UNKNOWN
               ? g_strconcat("the ", cells[DIFF_NAME].text, NULL)
               : g_strdup_printf("the %s of \"%s\"", cells[DIFF_SECTION].text,
                                 cells[DIFF_NAME].text);
}
