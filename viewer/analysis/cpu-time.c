#include "cpu-time.h"

#include "viewer/timeline/totals.h"

Tally *cpu_time_by_stack(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autofree gint64 *counts = g_new0(gint64, timeline->thread_count);
    g_autofree gint64 *execution = g_new0(gint64, timeline->thread_count);
    Tally *stacks = tally_new();
    for (const Sample *sample = timeline->samples;
         sample < timeline->samples + timeline->sample_count; sample++) {
        if (selection_has_sample(selection, sample)) {
            tally_add(stacks, (TallyKey){{sample->thread, sample->stack}}, 1);
            counts[sample->thread]++;
        }
    }
    for (guint i = 0; i < selection->threads->len; i++) {
        guint32 thread = g_array_index(selection->threads, guint32, i);
        execution[thread] = totals_between(timeline, &timeline->threads[thread], selection->range)
                                .ns[STATE_EXECUTION];
        if (counts[thread] == 0 && execution[thread] > 0) {
            tally_add(stacks, (TallyKey){{thread, 0}}, 1);
            counts[thread] = 1;
        }
    }
    /* Each takes its share of what is left, so that rounding loses nothing. */
    for (guint i = 0; i < stacks->entries->len; i++) {
        TallyEntry *entry = stacks->entries->pdata[i];
        guint32 thread = entry->key.parts[CPU_TIME_THREAD];
        double share = (double)entry->count / (double)counts[thread];
        entry->total = (gint64)(share * (double)execution[thread]);
        execution[thread] -= entry->total;
        counts[thread] -= entry->count;
    }
    return stacks;
}
