#include "batch-advice.h"

#include "viewer/timeline/totals.h"

/* The cost is an estimate, a little under what the row "plain" of make bench finds. */
enum { EVENT_COST_NS = 200, MOST_PERCENT = 2 };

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

char *batch_advice(const Selection *selection, gint64 events)
{
    const Manifest *manifest = selection->recording->manifest;
    if (!manifest || manifest->batch)
        return NULL;
    if (selection->timeline->facts->lost[LOSS_MARKERS] > 0)
        return g_strdup("Markers came faster than they could be saved. " REMEDY);
    gint64 total = cpu_time(selection);
    double percent = total > 0 ? 100.0 * (double)events * EVENT_COST_NS / (double)total : 0;
    if (percent <= MOST_PERCENT)
        return NULL;
    return g_strdup_printf(
        "Markers took an estimated %.0f%% of the CPU time, at %d ns an event. " REMEDY,
        MIN(percent, 100), EVENT_COST_NS);
}
