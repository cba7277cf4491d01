/* The report "findings", and the first sections of the summary, which repeat it. */
#include "reports.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/finding.h"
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
    {0},
};

enum { HOTTEST_LINES = 5 };

static double share_of(const Diagnosis *diagnosis, gint64 core_time)
{
    Interval range = diagnosis->selection->range;
    return percent_of(core_time, diagnosis->cores * (range.to - range.from));
}

Table *report_findings(const Selection *selection)
{
    g_auto(Diagnosis) diagnosis;
    g_auto(Findings) findings;
    diagnosis_init(&diagnosis, selection);
    findings_init(&findings, &diagnosis);

    Table *table = table_new(columns);
    table->shape = SHAPE_PARAGRAPHS;
    table->caveat = findings.caveat ? table_printf(table, "%s", findings.caveat).text : NULL;
    for (guint i = 0; i < findings.list->len; i++) {
        const Finding *finding = findings.list->pdata[i];
        Cell cells[TABLE_MAX_COLUMNS], *cell = cells;
        *cell++ = cell_text(finding->pattern);
        *cell++ = cell_time(finding->lost);
        *cell++ = cell_real(share_of(&diagnosis, finding->lost));
        *cell++ = cell_time(finding->time.from);
        *cell++ = cell_time(finding->time.to);
        *cell++ = table_printf(table, "%s", finding->subject);
        *cell++ = table_printf(table, "%s", finding->evidence->str);
        *cell++ = cell_text(finding->advice);
        report_put_thread(cell, selection->timeline,
                          timeline_thread(selection->timeline, finding->thread));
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

static void add_verdict(Table *summary, const Diagnosis *diagnosis)
{
    if (percent_of(diagnosis->execution, diagnosis->cores * diagnosis->judged) <
        EFFICIENT_PERCENT) {
        add(summary, "findings", "verdict",
            cell_text("No known fault keeps the cores idle. cvviz report scaling says where their "
                      "time went."),
            cell_unknown());
        return;
    }
    add(summary, "findings", "verdict",
        cell_text("The cores are busy, and no known fault shows. One recording cannot show work "
                  "that grows with the number of threads, as from false sharing or a full memory "
                  "bus: cvviz scale can."),
        cell_unknown());
    add_hottest_lines(summary, diagnosis);
}

void report_add_findings(Table *summary, const Selection *selection)
{
    g_auto(Diagnosis) diagnosis;
    g_auto(Findings) findings;
    diagnosis_init(&diagnosis, selection);
    findings_init(&findings, &diagnosis);
    gboolean is_programs_fault = FALSE;
    for (guint i = 0; i < findings.list->len; i++) {
        const Finding *finding = findings.list->pdata[i];
        add(summary, "findings", finding->pattern, table_printf(summary, "%s", finding->subject),
            cell_real(share_of(&diagnosis, finding->lost)));
        add(summary, "findings", "evidence", table_printf(summary, "%s", finding->evidence->str),
            cell_unknown());
        add(summary, "findings", "advice", cell_text(finding->advice), cell_unknown());
        is_programs_fault |= !g_str_equal(finding->pattern, "cpu-competition");
    }
    if (findings.caveat)
        add(summary, "findings", "caveat", table_printf(summary, "%s", findings.caveat),
            cell_unknown());
    else if (findings.list->len == 0)
        add_verdict(summary, &diagnosis);
    else if (!is_programs_fault)
        add_hottest_lines(summary, &diagnosis);
}
