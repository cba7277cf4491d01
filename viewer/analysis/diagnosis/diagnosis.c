#include "diagnosis.h"

#include "sweep.h"
#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

/* The most cores that were wanted for longer than `least`, of the times by the number wanted. */
static int find_widest(const gint64 *time_at, int cores, gint64 least)
{
    for (gint64 time = time_at[cores]; cores > 1 && time <= least;)
        time += time_at[--cores];
    return cores;
}

/*
 * The most cores that were wanted for more than a moment. A thread at a lock or a disk wants one.
 * Workers in the same code count sooner: they show that the program is meant to be that wide.
 */
static int measure_width(const Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    int cores = diagnosis->cores;
    g_autofree gint64 *time_at = g_new0(gint64, cores + 1),
                      *team_time_at = g_new0(gint64, cores + 1);
    g_autofree guint8 *wants = g_new0(guint8, timeline->thread_count);
    g_auto(Sweep) sweep;
    sweep_init(&sweep, diagnosis->selection);
    gint64 now = diagnosis->selection->range.from, busy = 0;
    for (int wanted = 0, workers = 0;;) {
        gint64 next = sweep_next_time(&sweep);
        time_at[MIN(wanted, cores)] += next - now;
        team_time_at[MIN(workers, cores)] += next - now;
        busy += wanted > 0 ? next - now : 0;
        if ((now = next) == diagnosis->selection->range.to)
            break;
        Change change = sweep_take(&sweep);
        WaitKind kind =
            change.index == SWEEP_ENDED
                ? WAIT_IDLE
                : waits_kind(diagnosis->waits, &timeline->threads[change.thread], change.index);
        gboolean wants_core = kind == WAIT_NONE || kind == WAIT_LOCK || kind == WAIT_DISK ||
                              kind == WAIT_PAGING || kind == WAIT_BLOCKING;
        int step =
            (wants_core && !timeline->threads[change.thread].is_housekeeper) - wants[change.thread];
        wants[change.thread] += step;
        wanted += step;
        workers += codes_is_worker(diagnosis->codes, change.thread) ? step : 0;
    }
    int width = find_widest(time_at, cores, (gint64)((double)busy * WIDE_PERCENT / 100));
    int team = find_widest(team_time_at, cores, MAX(busy / 100 * TEAM_PERCENT, TEAM_NS));
    int stages = g_hash_table_size(diagnosis->slow_stages) > 0 ? MIN(cores, 2) : 0;
    width = MAX(width, team);
    return MAX(width, stages);
}

static void sum_execution(Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    const Selection *selection = diagnosis->selection;
    gint64 hidden = 0;
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (selection->is_shown[i] || timeline->threads[i].role == ROLE_TARGET)
            *(selection->is_shown[i] ? &diagnosis->execution : &hidden) +=
                totals_between(timeline, &timeline->threads[i], selection->range)
                    .ns[STATE_EXECUTION];
    diagnosis->hides_work =
        hidden > 0 && reaches_percent(hidden, hidden + diagnosis->execution, HIDDEN_PERCENT);
}

void diagnosis_init(Diagnosis *diagnosis, const Selection *selection)
{
    *diagnosis = (Diagnosis){.selection = selection,
                             .timeline = selection->timeline,
                             .cores = MAX(recording_cores(selection->recording), 0)};
    sum_execution(diagnosis);
    diagnosis->waits = waits_get(selection);
    diagnosis->codes = codes_new(selection, diagnosis->waits);
    stuck_init(&diagnosis->stuck, diagnosis->waits);
    diagnosis->slow_stages = stages_find_slow(selection, diagnosis->waits, diagnosis->codes);
    diagnosis->width = measure_width(diagnosis);

    Ledger *ledger = &diagnosis->ledger;
    ledger_init(ledger, selection->range);
    if (selection->timeline->facts->has_scheduler)
        diagnosis_keep_accounts(diagnosis);
    else
        ledger_book(ledger, ledger_account(ledger, USE_UNKNOWN, 0), selection->range,
                    diagnosis->cores * (selection->range.to - selection->range.from));
    diagnosis->own_time =
        diagnosis->width * diagnosis->judged - ledger_sum(ledger, USE_OTHERS).total;
}

void diagnosis_clear(Diagnosis *diagnosis)
{
    ledger_clear(&diagnosis->ledger);
    g_hash_table_unref(diagnosis->slow_stages);
    stuck_clear(&diagnosis->stuck);
    g_clear_pointer(&diagnosis->codes, codes_free);
    waits_unref(diagnosis->waits);
}
