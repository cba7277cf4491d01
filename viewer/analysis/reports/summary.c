#include "reports.h"
#include "viewer/analysis/missing-names.h"
#include "viewer/analysis/overhead.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

static const Column columns[] = {
    {"section", "SECTION", FALSE},
    {"item", "ITEM", FALSE},
    {"value", "VALUE", FALSE},
    {"percent", "PERCENT", FALSE},
    {0},
};

static void add(Table *table, const char *section, const char *item, Cell value)
{
    table_add_row(table, (Cell[]){cell_text(section), cell_text(item), value, cell_unknown()});
}

static void add_overhead(Table *table, const Selection *selection)
{
    Overhead overhead;
    if (!overhead_estimate(selection, &overhead) || overhead.execution == 0)
        return;
    gint64 sum = overhead_sum(&overhead);
    table_add_row(table, (Cell[]){cell_text("recording"), cell_text("overhead_ns"), cell_time(sum),
                                  cell_real(100.0 * (double)sum / (double)overhead.execution)});
    g_autofree char *own = units_format_time(overhead.recorder);
    g_autofree char *beside =
        overhead.recorder > 0 ? g_strdup_printf(" The recorder used %s beside it.", own) : NULL;
    add(table, "recording", "overhead_from",
        table_printf(
            table,
            "%" G_GINT64_FORMAT " switches, %" G_GINT64_FORMAT " samples and %" G_GINT64_FORMAT
            " marker events took about that much of the program's CPU time.%s",
            overhead.switches, overhead.samples, overhead.marker_events, beside ? beside : ""));
}

static void add_recording(Table *table, const Selection *selection)
{
    const Recording *recording = selection->recording;
    const Manifest *manifest = recording->manifest;
    add(table, "recording", "directory", cell_text(recording->path));
    if (manifest) {
        g_autofree char *command = recording_command(recording);
        add(table, "recording", "command", table_printf(table, "%s", command));
        add(table, "recording", "started", cell_text(manifest->started));
        add(table, "recording", "exit_status",
            cell_if(manifest->exit_status >= 0, cell_integer(manifest->exit_status)));
    }
    add(table, "recording", "duration_ns", cell_time(selection->range.to - selection->range.from));
    add(table, "recording", "capture", cell_text(recording_capture(recording)));
    if (manifest && manifest->source)
        add(table, "recording", "source", cell_text(manifest->source));
    if (timeline_estimates(selection->timeline))
        add(table, "recording", "estimated", cell_text(timeline_estimates(selection->timeline)));
    add(table, "recording", "lost_events", cell_integer((gint64)recording_lost_events(recording)));
    if (selection->timeline->facts->lost[LOSS_STACKS] > 0)
        add(table, "recording", "lost_stacks",
            cell_integer((gint64)selection->timeline->facts->lost[LOSS_STACKS]));
    add_overhead(table, selection);
    add(table, "cores", "allowed", cell_integer(recording_cores(recording)));
    if (manifest) {
        add(table, "cores", "affinity", cell_text(manifest->affinity));
        add(table, "cores", "online", cell_integer(manifest->cores));
    }
    if (manifest && manifest->siblings)
        add(table, "cores", "siblings",
            cell_text(*manifest->siblings ? manifest->siblings : "none"));
    Counters counters = timeline_counters_between(selection->timeline, selection->range);
    gboolean has_quota = manifest && manifest->cpu_quota > 0;
    if (has_quota)
        add(table, "cores", "cpu_quota", cell_real(manifest->cpu_quota));
    /* A limit outside the container throttles too, though its quota cannot be read. */
    if (has_quota || counters.throttled_ns > 0)
        add(table, "cores", "throttled_ns", cell_time(counters.throttled_ns));
    if (counters.steal_ns > 0)
        add(table, "cores", "stolen_ns", cell_time(counters.steal_ns));
}

static void add_states(Table *table, const Totals *totals)
{
    gint64 all = 0;
    for (int state = 0; state < STATES; state++)
        all += totals->ns[state];
    for (int state = 0; state < STATES; state++)
        if (totals->ns[state] > 0)
            table_add_row(table,
                          (Cell[]){cell_text("thread_time"),
                                   table_printf(table, "%s_ns", state_names[state]),
                                   cell_time(totals->ns[state]),
                                   cell_real(100.0 * (double)totals->ns[state] / (double)all)});
}

typedef struct {
    Totals sum;
    gint64 processes, threads;
} Census;

static Census take_census(const Selection *selection)
{
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    Census census = {0};
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals;
        if (!report_thread_totals(selection, thread, &totals))
            continue;
        totals_add(&census.sum, &totals, 1);
        census.processes += g_hash_table_add(processes, GUINT_TO_POINTER(thread->process));
        census.threads++;
    }
    return census;
}

/* The core time that the shown threads may have had, beyond what is known. */
static double find_doubt(const Selection *selection, const Totals *sum, double capacity)
{
    double doubt = (double)sum->ns[STATE_UNKNOWN];
    /* Only our recorder lists all of a program's threads. */
    if (!selection->recording->manifest)
        doubt = (double)utilization_lost_time(selection->recording, selection->range);
    return CLAMP(doubt, 0, MAX(capacity - (double)sum->ns[STATE_EXECUTION], 0));
}

static void add_used_cores(Table *table, const Selection *selection, const Totals *sum)
{
    enum { MOST_DOUBT_PERCENT = 5 };
    gboolean is_known = selection->timeline->facts->has_scheduler;
    double duration = (double)MAX(selection->range.to - selection->range.from, 1),
           capacity = duration * MAX(recording_cores(selection->recording), 1),
           percent = 100 * find_doubt(selection, sum, capacity) / capacity;
    Cell used = cell_real((double)sum->ns[STATE_EXECUTION] / duration);
    add(table, "cores", "used_on_average",
        cell_if(is_known && percent <= MOST_DOUBT_PERCENT, used));
    if (is_known && percent > MOST_DOUBT_PERCENT) {
        add(table, "cores", "used_at_least", used);
        add(table, "cores", "unknown_percent", cell_real(percent));
    }
}

static void add_threads(Table *table, const Selection *selection, const Census *census)
{
    Totals sum = census->sum;
    gboolean is_known = selection->timeline->facts->has_scheduler;
    add_used_cores(table, selection, &sum);
    add(table, "threads", "processes", cell_integer(census->processes));
    add(table, "threads", "threads", cell_integer(census->threads));
    gboolean is_counted = is_known && !selection->timeline->facts->is_sampled;
    add(table, "threads", "switches", cell_if(is_counted, cell_integer(sum.switches)));
    add(table, "threads", "preemptions", cell_if(is_counted, cell_integer(sum.preemptions)));
    add(table, "threads", "migrations", cell_if(is_counted, cell_integer(sum.migrations)));
}

enum { MOST_PERCENT = 2 };

#define REMEDY "To make them cheaper and smaller, launch the program with cvviz record --batch."

/* Without scheduler events, the most that the threads can have run. */
static gint64 cpu_time(const Selection *selection)
{
    gint64 sum = 0;
    for (guint i = 0; i < selection->threads->len; i++) {
        Totals totals =
            totals_between(selection->timeline, selection_thread(selection, i), selection->range);
        sum += totals.ns[STATE_EXECUTION] + totals.ns[STATE_UNKNOWN];
    }
    return sum;
}

/*
 * A sentence that suggests --batch, if `events` plain enters, leaves and other markers were a
 * noticeable cost or were discarded. Otherwise NULL. The caller frees it.
 */
static char *batch_advice(const Selection *selection, gint64 events)
{
    const Manifest *manifest = selection->recording->manifest;
    if (!manifest || manifest->batch)
        return NULL;
    const Facts *facts = selection->timeline->facts;
    if (facts->lost[LOSS_MARKERS] > facts->uncounted[LOSS_MARKERS])
        return g_strdup("Markers came faster than they could be saved. " REMEDY);
    gint64 total = cpu_time(selection);
    double percent = total > 0 ? 100.0 * (double)events * PLAIN_MARKER_NS / (double)total : 0;
    if (percent <= MOST_PERCENT)
        return NULL;
    return g_strdup_printf(
        "Markers took an estimated %.0f%% of the CPU time, at %d ns an event. " REMEDY,
        MIN(percent, 100), PLAIN_MARKER_NS);
}

static void add_markers(Table *table, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    gint64 counts[MARKER_TYPES] = {0}, all = 0, open = 0, cut = 0;
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++) {
        if (!selection_has_marker(selection, marker))
            continue;
        counts[marker->type]++;
        open += marker->is_open;
        cut += marker->is_cut;
        all++;
    }
    add(table, "markers", "markers", cell_integer(all));
    for (int type = 0; type < MARKER_TYPES; type++)
        if (counts[type] > 0)
            add(table, "markers", table_printf(table, "%ss", marker_type_names[type]).text,
                cell_integer(counts[type]));
    if (open > 0)
        add(table, "markers", "never_left", cell_integer(open));
    if (cut > 0)
        add(table, "markers", "start_overwritten", cell_integer(cut));
    g_autofree char *advice = batch_advice(selection, overhead_count_marker_events(selection));
    if (advice)
        add(table, "markers", "suggestion", table_printf(table, "%s", advice));
    const Manifest *manifest = selection->recording->manifest;
    if (manifest && manifest->probes)
        add(table, "markers", "probes", cell_text(manifest->probes));
}

Table *report_summary(const Selection *selection)
{
    Table *table = table_new(columns);
    static const char *const brief[] = {"cores", "threads", NULL};
    table->shape = SHAPE_OUTLINE;
    table->brief_sections = brief;
    report_add_findings(table, selection);
    g_autoptr(GPtrArray) lacks = missing_names_explain(selection);
    for (guint i = 0; i < lacks->len; i++)
        add(table, "stacks", "incomplete", table_printf(table, "%s", (char *)lacks->pdata[i]));
    report_add_kinds(table, selection);
    Census census = take_census(selection);
    add_states(table, &census.sum);
    add_markers(table, selection);
    add_recording(table, selection);
    add_threads(table, selection, &census);
    return table;
}
