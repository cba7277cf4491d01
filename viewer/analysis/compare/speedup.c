#include "speedup.h"

#include "comparability.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/units.h"

static const Column columns[SPEEDUP_COLUMNS + 1] = {
    [SPEEDUP_SECTION] = {.name = "section"},
    [SPEEDUP_THREADS] = {.name = "threads"},
    [SPEEDUP_WALL] = {.name = "wall_ns"},
    [SPEEDUP_FACTOR] = {.name = "speedup"},
    [SPEEDUP_IDEAL] = {.name = "ideal_speedup"},
    [SPEEDUP_EFFICIENCY] = {.name = "efficiency_percent"},
    [SPEEDUP_CPU] = {.name = "cpu_ns"},
    [SPEEDUP_USEFUL] = {.name = "useful_cpu_ns"},
    [SPEEDUP_PATTERN] = {.name = "pattern"},
    [SPEEDUP_LOST] = {.name = "lost_ns"},
    [SPEEDUP_FROM] = {.name = "from_ns"},
    [SPEEDUP_TO] = {.name = "to_ns"},
    [SPEEDUP_SUBJECT] = {.name = "subject"},
    [SPEEDUP_EVIDENCE] = {.name = "evidence"},
    [SPEEDUP_ADVICE] = {.name = "advice"},
    [SPEEDUP_DIRECTORY] = {.name = "directory"},
};

/* Work inflation is the same work taking more CPU time on more threads. */
typedef struct {
    const char *function; /* borrowed from the measures */
    gint64 useful_ns, growth_ns;
} Growth;

/* Code that shares nothing can take a quarter longer once a virtual machine is busy. */
enum { MIN_PERCENT = 50, MIN_NS = 50 * 1000 * 1000 };

enum { MAX_FUNCTIONS = 5, MIN_FUNCTION_PERCENT = 5 };

/*
 * The time spent spinning, plus the cost of contended locks. That cost includes the cache misses on
 * the data that they guard.
 */
static gint64 cost_of_waiting(const Measures *measures)
{
    const GPtrArray *findings = measures->lists[TOPIC_FINDING];
    gint64 cost = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Measure *finding = findings->pdata[i];
        cost += g_str_equal(finding->key.name, "lock-contention") ? finding->ns : 0;
    }
    g_autoptr(Table) scaling = report_scaling(measures->selection);
    for (gsize row = 0; row < scaling->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        scaling->make_row(scaling, row, cells);
        if (g_str_equal(cells[table_column(scaling, "cause")].text, "spinning"))
            cost += cells[table_column(scaling, "core_ns")].integer;
    }
    return cost;
}

/* The growth in useful CPU time that nothing else explains, or 0 if it is too small to tell. */
static gint64 inflation_measure(const Measures *base, const Measures *run)
{
    if (!base->is_known[TOPIC_FUNCTION] || !run->is_known[TOPIC_FUNCTION])
        return 0;
    /* A finding's cost includes the samples in lock code, so only one of the two is taken off. */
    gint64 unexplained =
        run->cpu_ns - base->cpu_ns - MAX(cost_of_waiting(run) - cost_of_waiting(base), 0);
    gint64 growth = MIN(run->useful_ns - base->useful_ns, unexplained);
    return growth >= MAX(base->useful_ns / 100 * MIN_PERCENT, MIN_NS) ? growth : 0;
}

static int compare_growths(const void *a, const void *b)
{
    gint64 left = ((const Growth *)a)->growth_ns, right = ((const Growth *)b)->growth_ns;
    return (left < right) - (left > right);
}

/* The Growths of the functions that have a large part in it, the largest first. */
static GArray *inflation_find_functions(const Measures *base, const Measures *run)
{
    GArray *growths = g_array_new(FALSE, FALSE, sizeof(Growth));
    const GPtrArray *functions = run->lists[TOPIC_FUNCTION];
    for (guint i = 0; i < functions->len; i++) {
        const Measure *is = functions->pdata[i];
        const Measure *was = measures_find(base, TOPIC_FUNCTION, &is->key);
        Growth growth = {is->key.name, is->useful_ns, is->useful_ns - (was ? was->useful_ns : 0)};
        if (growth.growth_ns > 0)
            g_array_append_val(growths, growth);
    }
    g_array_sort(growths, compare_growths);

    /* The function that grew most is always listed, however small its share. */
    gint64 least = (run->useful_ns - base->useful_ns) / 100 * MIN_FUNCTION_PERCENT;
    guint kept = MIN(growths->len, MAX_FUNCTIONS);
    while (kept > 1 && g_array_index(growths, Growth, kept - 1).growth_ns < least)
        kept--;
    return g_array_set_size(growths, kept);
}

static const Recording *recording_of(const SpeedupRun *run)
{
    return run->measures->selection->recording;
}

static void add_row(Table *table, const char *section, const SpeedupRun *run, Cell *cells)
{
    cells[SPEEDUP_SECTION] = cell_text(section);
    cells[SPEEDUP_THREADS] = cell_integer(run->threads);
    cells[SPEEDUP_DIRECTORY] = cell_text(recording_of(run)->path);
    table_add_row(table, cells);
}

static void add_run(Table *table, const SpeedupRun *base, const SpeedupRun *run)
{
    const Measures *measures = run->measures;
    gboolean is_whole = !base->is_cut && !run->is_cut;
    double speedup = (double)base->measures->wall_ns / (double)MAX(measures->wall_ns, 1);
    double ideal = (double)run->threads / base->threads;
    Cell cells[SPEEDUP_COLUMNS] = {
        [SPEEDUP_WALL] = cell_time(measures->wall_ns),
        [SPEEDUP_FACTOR] = cell_if(is_whole, cell_real(speedup)),
        [SPEEDUP_IDEAL] = cell_real(ideal),
        [SPEEDUP_EFFICIENCY] = cell_if(is_whole, cell_real(100 * speedup / ideal)),
        [SPEEDUP_CPU] = cell_if(measures->is_known[TOPIC_STATE], cell_time(measures->cpu_ns)),
        [SPEEDUP_USEFUL] =
            cell_if(measures->is_known[TOPIC_FUNCTION], cell_time(measures->useful_ns)),
    };
    for (int column = SPEEDUP_PATTERN; column <= SPEEDUP_ADVICE; column++)
        cells[column] = measures_finding_cell(measures, 0, columns[column].name);
    add_row(table, "run", run, cells);
}

static Cell describe_evidence(const Table *table, const SpeedupRun *base, const SpeedupRun *run,
                              const GArray *growths)
{
    g_autofree char *from = units_format_time(base->measures->useful_ns),
                    *to = units_format_time(run->measures->useful_ns);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Useful CPU time grew from %s with %u thread%s to %s with %u", from,
                    base->threads, base->threads == 1 ? "" : "s", to, run->threads);
    for (guint i = 0; i < growths->len; i++) {
        const Growth *growth = &g_array_index(growths, Growth, i);
        g_autofree char *amount = units_format_time(growth->growth_ns);
        g_string_append_printf(text, "%s %s in %s", i ? "," : ": by", amount, growth->function);
    }
    return table_printf(table, "%s.", text->str);
}

static Cell advise(const Table *table, const SpeedupRun *run)
{
    const Manifest *manifest = recording_of(run)->manifest;
    gboolean has_siblings = manifest && manifest->siblings && *manifest->siblings;
    return table_printf(
        table,
        "Unless more threads are given more work, look for false sharing (keep what each thread "
        "writes on a cache line of its own) or a limit of memory bandwidth (work in blocks that "
        "fit the cache).%s",
        has_siblings ? " Some CPUs here are SMT siblings, which share a core and slow each other: "
                       "to rule that out, give the program one CPU of each core with taskset."
                     : "");
}

static void add_inflation(Table *table, const SpeedupRun *base, const SpeedupRun *run, gint64 lost)
{
    g_autoptr(GArray) growths = inflation_find_functions(base->measures, run->measures);
    Interval range = run->measures->selection->range;
    add_row(table, "finding", run,
            (Cell[SPEEDUP_COLUMNS]){
                [SPEEDUP_PATTERN] = cell_text("work-inflation"),
                [SPEEDUP_LOST] = cell_time(lost),
                [SPEEDUP_FROM] = cell_time(range.from),
                [SPEEDUP_TO] = cell_time(range.to),
                [SPEEDUP_SUBJECT] = cell_text(g_array_index(growths, Growth, 0).function),
                [SPEEDUP_EVIDENCE] = describe_evidence(table, base, run, growths),
                [SPEEDUP_ADVICE] = advise(table, run),
            });
    for (guint i = 0; i < growths->len; i++) {
        const Growth *growth = &g_array_index(growths, Growth, i);
        add_row(table, "function", run,
                (Cell[SPEEDUP_COLUMNS]){[SPEEDUP_USEFUL] = cell_time(growth->useful_ns),
                                        [SPEEDUP_LOST] = cell_time(growth->growth_ns),
                                        [SPEEDUP_SUBJECT] = cell_text(growth->function)});
    }
}

Table *speedup_table(const SpeedupRun *runs, gsize count)
{
    Table *table = table_new(columns);
    const SpeedupRun *base = runs, *worst = NULL;
    gint64 most = 0;
    for (const SpeedupRun *run = runs; run < runs + count; run++) {
        add_run(table, base, run);
        gint64 lost =
            base->is_cut || run->is_cut ? 0 : inflation_measure(base->measures, run->measures);
        if (lost > most) {
            most = lost;
            worst = run;
        }
    }
    if (worst)
        add_inflation(table, base, worst, most);
    return table;
}

GPtrArray *speedup_warnings(const SpeedupRun *runs, gsize count)
{
    g_autofree const Measures **all = g_new(const Measures *, count);
    g_auto(GStrv) labels = g_new0(char *, count + 1);
    for (gsize i = 0; i < count; i++) {
        all[i] = runs[i].measures;
        labels[i] = g_strdup_printf("the run with %u thread%s", runs[i].threads,
                                    runs[i].threads == 1 ? "" : "s");
    }
    GPtrArray *warnings = comparability_warnings(all, (const char *const *)labels, count);
    for (gsize i = 0; i < count; i++)
        if (runs[i].is_cut)
            g_ptr_array_add(warnings,
                            g_strdup_printf("--duration ended %s before its work was done, so it "
                                            "tells nothing of speed-up or work inflation.",
                                            labels[i]));
    if (!runs->measures->is_known[TOPIC_FUNCTION])
        g_ptr_array_add(warnings,
                        g_strdup("Without execution samples, work inflation is not looked for."));
    const SpeedupRun *last = &runs[count - 1];
    int cores = recording_cores(recording_of(last));
    if (last->threads > (guint)cores)
        g_ptr_array_add(warnings, g_strdup_printf("The program may use %d core%s, so more threads "
                                                  "than that cannot compute faster.",
                                                  cores, cores == 1 ? "" : "s"));
    return warnings;
}
