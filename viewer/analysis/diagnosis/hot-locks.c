/*
 * Without root, the kernel's work on a futex looks like the program's own. A thread that blocks
 * very often, and mostly at one lock, is taken to spend its system time on that lock.
 */
#include "diagnosis.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

/* The lock that has most of the thread's waits whose reason is known, or 0. */
static guint32 find_usual_lock(const Diagnosis *diagnosis, const Thread *thread)
{
    g_autoptr(Tally) locks = tally_new();
    gint64 all = 0;
    FOR_EACH_SEGMENT(index, thread)
    {
        const Segment *segment = &diagnosis->timeline->segments[index];
        if (segment->site)
            tally_add(locks, (TallyKey){{lock_table_find(&diagnosis->waits->locks, segment)}}, 1);
        all += segment->site != 0;
    }
    tally_sort(locks);
    return all > 0 && reaches_percent(tally_entry(locks, 0)->total, all, DOMINANT_PERCENT)
               ? tally_entry(locks, 0)->key.parts[0]
               : 0;
}

void diagnosis_book_hot_locks(Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    Ledger *ledger = &diagnosis->ledger;
    for (guint i = 0; i < selection->threads->len && !selection_is_cancelled(selection); i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals life =
            totals_between(diagnosis->timeline, thread, (Interval){thread->start, thread->end});
        double running = (double)MAX(life.ns[STATE_EXECUTION], 1);
        double blocks = (double)MAX(thread->blocks, life.switches - life.preemptions);
        guint32 lock =
            thread->system_ns > 0 && blocks * MILLISECONDS(1000) >= HOT_LOCK_WAITS * running
                ? find_usual_lock(diagnosis, thread)
                : 0;
        if (!lock)
            continue;
        double selected = (double)totals_between(diagnosis->timeline, thread, selection->range)
                              .ns[STATE_EXECUTION];
        account_transfer(ledger_account(ledger, USE_EXECUTION, 0),
                         ledger_account(ledger, USE_LOCK_CODE, lock),
                         (gint64)(selected * MIN((double)thread->system_ns / running, 1)));
    }
}
