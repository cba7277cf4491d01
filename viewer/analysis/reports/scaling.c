#include "reports.h"
#include "viewer/analysis/diagnosis/rules/judgement.h"

static const Column columns[] = {
    {"cause", "CAUSE", FALSE},
    {"core_ns", "CORE TIME", FALSE},
    {"percent", "PERCENT", FALSE},
    {"subject", "SUBJECT", TRUE},
    {0},
};

/* The rows, in their order. */
static const struct {
    const char *name;
    Use first, last;
} causes[] = {
    {"execution", USE_EXECUTION, USE_EXECUTION},
    {"spinning", USE_SPIN, USE_LATE_SPIN},
    {"tracer", USE_TRACER, USE_TRACER},
    {"other-processes", USE_OTHERS, USE_OTHERS},
    {"throttled", USE_THROTTLED, USE_THROTTLED},
    {"stolen", USE_STOLEN, USE_STOLEN},
    {"queued", USE_QUEUED, USE_DELAYED},
    {"lock", USE_LOCK, USE_LOCK_CODE},
    {"imbalance", USE_IMBALANCE, USE_IMBALANCE},
    {"serial-phase", USE_SERIAL, USE_COLLECTOR},
    {"bottleneck", USE_STAGE, USE_STAGE},
    {"io", USE_DISK, USE_INPUT},
    {"sleep", USE_SLEEP, USE_SLEEP},
    {"blocking-call", USE_BLOCKING, USE_BLOCKING},
    {"paging", USE_PAGING, USE_PAGING_CODE},
    {"stuck", USE_STUCK, USE_STUCK},
    {"stopped", USE_STOPPED, USE_STOPPED},
    {"no-work", USE_NO_WORK, USE_SPARE},
    {"unknown", USE_UNKNOWN, USE_UNDECIDED},
};

/* The locks past these share one row. */
enum { MOST_LOCKS = 10 };

static void add_cause(Table *table, const Diagnosis *diagnosis, gsize cause)
{
    const Ledger *ledger = &diagnosis->ledger;
    g_autoptr(Tally) rows = tally_new();
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const Account *account = ledger->accounts->pdata[i];
        if (account->use >= causes[cause].first && account->use <= causes[cause].last &&
            account->total > 0)
            tally_add(rows, (TallyKey){{causes[cause].first == USE_LOCK ? account->subject : 0}},
                      account->total);
    }
    tally_sort(rows);
    double all = (double)diagnosis->cores * (double)(ledger->range.to - ledger->range.from);
    for (guint i = 0; i < MIN(rows->entries->len, MOST_LOCKS + 1); i++) {
        gint64 total = tally_entry(rows, i)->total;
        for (guint j = i + 1; i == MOST_LOCKS && j < rows->entries->len; j++)
            total += tally_entry(rows, j)->total;
        guint32 lock = i < MOST_LOCKS ? tally_entry(rows, i)->key.parts[0] : 0;
        table_add_row(
            table, (Cell[]){cell_text(causes[cause].name), cell_time(total),
                            cell_real(100 * (double)total / all),
                            lock ? report_lock_cell(table, diagnosis->timeline,
                                                    lock_table_get(&diagnosis->waits->locks, lock))
                                 : cell_unknown()});
    }
}

Table *report_scaling(const Selection *selection)
{
    g_autoptr(Judgement) judgement = judgement_get(selection);
    Table *table = table_new(columns);
    for (gsize cause = 0; cause < G_N_ELEMENTS(causes); cause++)
        add_cause(table, &judgement->diagnosis, cause);
    return table;
}
