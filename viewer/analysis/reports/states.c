#include "reports.h"
#include "viewer/timeline/totals.h"

static const Column columns[] = {
    {"state", "STATE", FALSE},
    {"total_ns", "TOTAL", FALSE},
    {"percent", "PERCENT", FALSE},
    {0},
};

Table *report_states(const Selection *selection)
{
    Totals sum = {0};
    for (guint i = 0; i < selection->threads->len; i++) {
        Totals totals =
            totals_between(selection->timeline, selection_thread(selection, i), selection->range);
        totals_add(&sum, &totals, 1);
    }
    gint64 all = 0;
    for (int state = 0; state < STATES; state++)
        all += sum.ns[state];

    Table *table = table_new(columns);
    for (int state = 0; state < STATES; state++)
        table_add_row(table,
                      (Cell[]){cell_text(state_names[state]), cell_time(sum.ns[state]),
                               cell_real(100.0 * (double)sum.ns[state] / (double)MAX(all, 1))});
    return table;
}
