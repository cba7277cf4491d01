#include "diagnosis.h"

#include "sweep.h"
#include "viewer/timeline/totals.h"

enum { LEAST_WIDE_PERCENT = 4 };

/* The most cores that were wanted for more than a moment. A thread at a lock or a disk wants one.
 */
static int measure_width(const Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autofree gint64 *time_at = g_new0(gint64, diagnosis->cores + 1);
    g_autofree guint8 *wants = g_new0(guint8, timeline->thread_count);
    g_auto(Sweep) sweep;
    sweep_init(&sweep, diagnosis->selection);
    gint64 now = diagnosis->selection->range.from, busy = 0;
    for (int wanted = 0;;) {
        gint64 next = sweep_next_time(&sweep);
        time_at[MIN(wanted, diagnosis->cores)] += next - now;
        busy += wanted > 0 ? next - now : 0;
        if ((now = next) == diagnosis->selection->range.to)
            break;
        Change change = sweep_take(&sweep);
        WaitKind kind =
            change.index == SWEEP_ENDED
                ? WAIT_IDLE
                : waits_kind(&diagnosis->waits, &timeline->threads[change.thread], change.index);
        wanted -= wants[change.thread];
        wants[change.thread] =
            kind == WAIT_NONE || kind == WAIT_LOCK || kind == WAIT_DISK || kind == WAIT_PAGING;
        wanted += wants[change.thread];
    }
    int width = diagnosis->cores;
    for (gint64 time = time_at[width]; width > 1 && time * 100 <= busy * LEAST_WIDE_PERCENT;)
        time += time_at[--width];
    return g_hash_table_size(diagnosis->slow_stages) > 0 ? MAX(width, MIN(diagnosis->cores, 2))
                                                         : width;
}

void diagnosis_init(Diagnosis *diagnosis, const Selection *selection)
{
    *diagnosis = (Diagnosis){.selection = selection,
                             .timeline = selection->timeline,
                             .cores = MAX(recording_cores(selection->recording), 0)};
    for (guint i = 0; i < selection->threads->len; i++)
        diagnosis->execution +=
            totals_between(selection->timeline, selection_thread(selection, i), selection->range)
                .ns[STATE_EXECUTION];
    waits_init(&diagnosis->waits, selection);
    diagnosis->codes = codes_new(selection, diagnosis->waits.lock_users);
    stuck_init(&diagnosis->stuck, selection->timeline);
    diagnosis->slow_stages = stages_find_slow(&diagnosis->waits, diagnosis->codes);
    diagnosis->width = measure_width(diagnosis);

    Ledger *ledger = &diagnosis->ledger;
    ledger_init(ledger, selection->range);
    if (selection->timeline->facts->has_scheduler)
        diagnosis_keep_accounts(diagnosis);
    else
        ledger_book(ledger, ledger_account(ledger, USE_UNKNOWN, 0), selection->range,
                    diagnosis->cores * (selection->range.to - selection->range.from));
}

void diagnosis_clear(Diagnosis *diagnosis)
{
    ledger_clear(&diagnosis->ledger);
    g_hash_table_unref(diagnosis->slow_stages);
    stuck_clear(&diagnosis->stuck);
    codes_free(diagnosis->codes);
    waits_clear(&diagnosis->waits);
}
