#include "speedup.h"

#include "comparability.h"
#include "inflation.h"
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
