/* The report "findings", and the first sections of the summary, which repeat it. */
#include "reports.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/judgement.h"
#include "viewer/format/command.h"
#include "viewer/format/units.h"

static const Column columns[] = {
    {"pattern", "pattern", FALSE},
    {"lost_ns", "cost", FALSE},
    {"percent", NULL, FALSE},
    {"from_ns", "from", FALSE},
    {"to_ns", "to", FALSE},
    {"subject", "subject", FALSE},
    {"evidence", "evidence", FALSE},
    {"advice", "advice", FALSE},
    THREAD_COLUMNS,
    {"gain_ns", "gain", FALSE},
    {"place", "place", FALSE},
    {"next", "next", FALSE},
    {"format", NULL, FALSE},
    EXAMPLE_COLUMNS,
    {"involved_threads", NULL, FALSE},
    {0},
};

enum { HOTTEST_LINES = 5 };

static double share_of(const Diagnosis *diagnosis, gint64 core_time)
{
    Interval range = diagnosis->ledger.range;
    return percent_of(core_time, diagnosis->cores * (range.to - range.from));
}

static Cell place_cell(const Table *table, const Timeline *timeline, const Finding *finding)
{
    const Frame *user = signs_read(timeline, finding->stack).user;
    g_autofree char *place = frame_describe(timeline, user);
    return frame_is_named(user) ? table_printf(table, "%s", place) : cell_unknown();
}

/* The command that shows more of a finding, over its time if that is only a part of the run. */
static Cell next_cell(const Table *table, const Selection *selection, const Finding *finding)
{
    Interval time = finding->time;
    g_autofree char *directory = command_quote((char *[]){selection->recording->path, NULL});
    if (finding->format) {
        g_autofree char *format = command_quote((char *[]){finding->format, NULL});
        return table_printf(table, "cvviz report %s %s --kind %s", finding->report, directory,
                            format);
    }
    g_autofree char *range =
        !finding->is_endless && (time.to - time.from) * 3 < selection->timeline->facts->duration * 2
            ? g_strdup_printf(" --from %lldms --to %lldms", time.from / MILLISECONDS(1),
                              time.to / MILLISECONDS(1) + 1)
            : g_strdup("");
    return table_printf(table, "cvviz report %s %s%s", finding->report, directory, range);
}

static Cell involved_cell(const Table *table, const Finding *finding)
{
    const char **list = g_new0(const char *, MOST_INVOLVED + 1);
    for (guint i = 0; finding->involved[i]; i++)
        list[i] = table_printf(table, "%u", finding->involved[i] - 1).text;
    g_hash_table_insert(table->lists, list, list);
    return (Cell){CELL_LIST, .list = list};
}

Table *report_findings(const Selection *selection)
{
    g_autoptr(Judgement) judgement = judgement_get(selection);
    const Findings *findings = &judgement->findings;
    Table *table = table_new(columns);
    table->shape = SHAPE_PARAGRAPHS;
    table->caveat = findings->caveat ? table_printf(table, "%s", findings->caveat).text : NULL;
    for (guint i = 0; i < findings->list->len; i++) {
        const Finding *finding = findings->list->pdata[i];
        Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
        *cell++ = cell_text(finding->pattern);
        *cell++ = cell_time(finding->lost);
        *cell++ = cell_real(share_of(&judgement->diagnosis, finding->lost));
        *cell++ = cell_time(finding->time.from);
        *cell++ = cell_time(finding->time.to);
        *cell++ = table_printf(table, "%s", finding->subject);
        *cell++ = table_printf(table, "%s", finding->evidence->str);
        *cell++ = cell_text(finding->advice);
        cell = report_put_thread(cell, selection->timeline,
                                 timeline_thread(selection->timeline, finding->thread));
        *cell++ = cell_if(finding->gain != NO_GAIN, cell_time(finding->gain));
        *cell++ = place_cell(table, selection->timeline, finding);
        *cell++ = next_cell(table, selection, finding);
        *cell++ = finding->format ? table_printf(table, "%s", finding->format) : cell_unknown();
        report_put_example(cell, finding->example)[0] = involved_cell(table, finding);
        if (!finding->example.thread)
            cell[0] = cell[1] = cell_unknown();
        table_add_row(table, cells);
    }
    return table;
}

static void add(Table *summary, const char *section, const char *item, Cell value, Cell percent)
{
    table_add_row(summary, (Cell[]){cell_text(section), cell_text(item), value, percent});
}

static void add_hottest_lines(Table *summary, const Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    const Tally *culprits = diagnosis->ledger.culprits;
    g_autoptr(Tally) lines = tally_new();
    gint64 all = 0;
    for (guint i = 0; i < culprits->entries->len; i++) {
        const TallyEntry *entry = tally_entry(culprits, i);
        if (entry->key.parts[0] != USE_EXECUTION || !entry->key.parts[2])
            continue;
        tally_add(lines,
                  (TallyKey){{frames_place(timeline, entry->key.parts[2]) - timeline->frames}},
                  entry->total);
        all += entry->total;
    }
    tally_sort(lines);
    for (guint i = 0; i < MIN(lines->entries->len, HOTTEST_LINES) &&
                      reaches_percent(tally_entry(lines, i)->total, all, 1);
         i++) {
        g_autofree char *place =
            frame_describe(timeline, &timeline->frames[tally_entry(lines, i)->key.parts[0]]);
        add(summary, "hottest_lines", table_printf(summary, "%u", i + 1).text,
            table_printf(summary, "%s", place),
            cell_real(percent_of(tally_entry(lines, i)->total, all)));
    }
}

/* An all-clear says where the idle time went. */
static Cell explain_idle_cores(const Table *summary, const Diagnosis *diagnosis)
{
    static const struct {
        Use use;
        const char *words;
    } reasons[] = {
        {USE_INPUT, "the program waited for input or for clients"},
        {USE_SLEEP, "its threads slept"},
        {USE_TURNS,
         "a client and a server took turns, with too few requests in flight to fill them"},
        {USE_NO_WORK, "its threads waited for work to come in"},
        {USE_SPARE, "it had no threads for them"},
        {USE_TRACER, "it waited for the tracer"},
    };
    gsize first = 0;
    gint64 totals[G_N_ELEMENTS(reasons)];
    for (gsize i = 0; i < G_N_ELEMENTS(reasons); i++) {
        totals[i] = ledger_sum(&diagnosis->ledger, reasons[i].use).total;
        first = totals[i] > totals[first] ? i : first;
    }
    if (share_of(diagnosis, totals[first]) < FINDING_PERCENT)
        return cell_text(
            "No known fault keeps the cores idle: no one cause has a tenth of their time. cvviz "
            "report scaling lists the causes.");
    return table_printf(
        summary,
        "No known fault keeps the cores idle. For %.0f%% of their time, %s. cvviz report "
        "scaling has the rest.",
        share_of(diagnosis, totals[first]), reasons[first].words);
}

static void add_verdict(Table *summary, const Diagnosis *diagnosis)
{
    if (percent_of(diagnosis->execution, diagnosis->cores * diagnosis->judged) <
        EFFICIENT_PERCENT) {
        add(summary, "findings", "verdict", explain_idle_cores(summary, diagnosis), cell_unknown());
        return;
    }
    add(summary, "findings", "verdict",
        cell_text("The cores are busy, and no known fault shows. One recording cannot show work "
                  "that grows with the number of threads, as from false sharing or a full memory "
                  "bus: cvviz scale can."),
        cell_unknown());
    add_hottest_lines(summary, diagnosis);
}

/* An estimate has two digits. */
static char *say_roughly(gint64 ns)
{
    double seconds = (double)ns / 1e9;
    return seconds >= 9.95     ? g_strdup_printf("%.0f s", seconds)
           : seconds >= 0.0995 ? g_strdup_printf("%.2g s", seconds)
                               : g_strdup_printf("%.2g ms", seconds * 1000);
}

static void add_finding(Table *summary, const Selection *selection, const Diagnosis *diagnosis,
                        const Finding *finding)
{
    add(summary, "findings", finding->pattern, table_printf(summary, "%s", finding->subject),
        cell_if(!finding->format, cell_real(share_of(diagnosis, finding->lost))));
    g_autofree char *gain = say_roughly(finding->gain),
                    *whole = say_roughly(selection->range.to - selection->range.from);
    if (finding->gain != NO_GAIN)
        add(summary, "findings", "gain",
            table_printf(summary, "fixing this saves about %s of %s", gain, whole), cell_unknown());
    Cell place = place_cell(summary, selection->timeline, finding);
    if (place.type == CELL_TEXT)
        add(summary, "findings", "place", place, cell_unknown());
    add(summary, "findings", "evidence", table_printf(summary, "%s", finding->evidence->str),
        cell_unknown());
    add(summary, "findings", "advice", cell_text(finding->advice), cell_unknown());
    add(summary, "findings", "next", next_cell(summary, selection, finding), cell_unknown());
}

void report_add_findings(Table *summary, const Selection *selection)
{
    g_autoptr(Judgement) judgement = judgement_get(selection);
    const Findings *findings = &judgement->findings;
    gboolean is_programs_fault = FALSE;
    for (guint i = 0; i < findings->list->len; i++) {
        const Finding *finding = findings->list->pdata[i];
        add_finding(summary, selection, &judgement->diagnosis, finding);
        is_programs_fault |= !g_str_equal(finding->pattern, "cpu-competition");
    }
    if (findings->caveat)
        add(summary, "findings", "caveat", table_printf(summary, "%s", findings->caveat),
            cell_unknown());
    else if (findings->list->len == 0)
        add_verdict(summary, &judgement->diagnosis);
    else if (!is_programs_fault)
        add_hottest_lines(summary, &judgement->diagnosis);
}
