/*
 * Books each stretch in which nothing changes, at a cost that does not grow with the cores. They
 * go, in this order, to the running threads, to whatever keeps runnable threads from a core, to
 * what other threads wait for, and last to what the running threads' code says of the idle rest.
 *
 * If the cores that a cause took had worked too, the stretch would have been shorter by their part
 * of all that it wanted. That is the cause's gain.
 */
#include "blame.h"
#include "strangers.h"
#include "viewer/timeline/runs.h"

typedef struct {
    Diagnosis *diagnosis;
    Ledger *ledger;
    Activity *activity;
    Pool *strangers;
    Interval time;
    gsize counter; /* the first reading after the stretch's start */
} Accounting;

/* Where a stretch's cores go. */
typedef struct {
    int running, spinning, runnable, waiting, idle, spare;
} Shares;

static gint64 length(const Accounting *accounting)
{
    return accounting->time.to - accounting->time.from;
}

/* `gain` is for each core. */
static void book_in(const Accounting *accounting, Account *account, gint64 amount, double gain)
{
    ledger_book(accounting->ledger, account, accounting->time, amount);
    account->gain += gain * (double)amount / (double)length(accounting);
}

static void book(const Accounting *accounting, Use use, guint32 subject, gint64 amount, double gain)
{
    if (amount > 0)
        book_in(accounting, ledger_account(accounting->ledger, use, subject), amount, gain);
}

static int take(int *free, int wanted)
{
    int taken = CLAMP(wanted, 0, *free);
    *free -= taken;
    return taken;
}

static Shares share_out(const Accounting *accounting)
{
    const Activity *activity = accounting->activity;
    int free = accounting->diagnosis->cores;
    Shares shares;
    shares.running = take(&free, activity->running.threads);
    shares.spinning = take(&free, activity->spinning);
    shares.runnable = take(&free, activity->runnable);
    shares.waiting = take(&free, activity->waiting.threads);
    shares.idle = take(&free, free - (accounting->diagnosis->cores - accounting->diagnosis->width));
    shares.spare = free;
    return shares;
}

/* The kernel counts throttled time when it ends, which may be after the next reading. */
static gboolean is_throttled(Accounting *accounting)
{
    const Timeline *timeline = accounting->diagnosis->timeline;
    while (accounting->counter < timeline->counter_count &&
           timeline->counters[accounting->counter].time <= accounting->time.from)
        accounting->counter++;
    if (accounting->counter == 0)
        return FALSE;
    gsize later = MIN(accounting->counter + 1, timeline->counter_count - 1);
    return timeline->counters[later].totals.throttled_ns >
           timeline->counters[accounting->counter - 1].totals.throttled_ns;
}

static void book_runnable(Accounting *accounting, Shares shares, double gain)
{
    const Activity *activity = accounting->activity;
    ledger_book(accounting->ledger, &accounting->diagnosis->queueing, accounting->time,
                MAX(activity->runnable - activity->yielding - shares.runnable, 0) *
                    length(accounting));
    if (shares.runnable == 0)
        return;
    gboolean throttled = is_throttled(accounting);
    int taken = throttled && shares.running + shares.spinning == 0
                    ? 0
                    : MIN(shares.runnable, accounting->strangers->threads);
    pool_serve(accounting->strangers, taken, length(accounting), gain);
    gint64 rest = (shares.runnable - taken) * length(accounting);
    /* A wait for a lock or a disk is not over until the thread is on a core. */
    if (!throttled && activity->released && accounting->diagnosis->timeline->facts->sees_others)
        book_in(accounting, activity->released, rest, gain);
    else
        book(accounting, throttled ? USE_THROTTLED : USE_QUEUED, 0, rest, gain);
}

/* While no thread can run, the idle ones wait for whatever the others wait for. */
static Account *find_stall(const Activity *activity)
{
    static const Use by_rank[] = {USE_STOPPED,  USE_STUCK,   USE_TRACER, USE_PAGING, USE_DISK,
                                  USE_BLOCKING, USE_UNKNOWN, USE_SLEEP,  USE_INPUT};
    for (int must_want = 1; must_want >= 0; must_want--)
        for (gsize i = 0; i < G_N_ELEMENTS(by_rank); i++)
            if (activity->causes[by_rank[i]].head && activity->wanting[by_rank[i]] >= must_want)
                return ((const Waiters *)activity->causes[by_rank[i]].head->data)->account;
    return NULL;
}

/*
 * Without the stall's cause, the whole stretch would be gone. Its waiters have had a part of that.
 */
static void book_stall(const Accounting *accounting, Account *stall, Shares shares)
{
    const Activity *activity = accounting->activity;
    book_in(accounting, stall, shares.idle * length(accounting), 0);
    stall->gain += (double)length(accounting) *
                   (1 - (double)activity->wanting[stall->use] / MAX(activity->waiting.threads, 1));
}

/* Threads that wait for one that has no core lose their time to whatever keeps it off. */
static Use delay_use(Accounting *accounting)
{
    return is_throttled(accounting) ? USE_THROTTLED : USE_DELAYED;
}

/* A straggler that was kept from a core or a lock would have been done that much sooner. */
static gint64 excuse(Accounting *accounting, Blame blame, Shares shares, double gain)
{
    ThreadActivity *culprit = blame.culprit;
    if (blame.use != USE_IMBALANCE && shares.spinning == 0)
        return 0;
    Delay *delay = activity_delay(accounting->activity, culprit);
    gint64 queued = CLAMP(delay->queued, 0, length(accounting));
    gint64 locked_out = CLAMP(delay->locked_out, 0, length(accounting) - queued);
    if (culprit->is_running) {
        delay->queued -= queued;
        delay->locked_out -= locked_out;
    }
    if (blame.use != USE_IMBALANCE)
        return 0;
    book(accounting, delay_use(accounting), 0, shares.idle * queued, gain);
    book(accounting, USE_LATE_SPIN, 0, shares.spinning * queued, gain);
    if (locked_out > 0)
        book_in(accounting, culprit->last_lock, (shares.idle + shares.spinning) * locked_out, gain);
    return queued + locked_out;
}

/* A sample stands for more than one short phase, so the code alone decides here. */
static Use spin_use(Blame blame)
{
    if (blame.use == USE_STAGE || blame.use == USE_LOCK)
        return blame.use == USE_STAGE ? USE_STAGE_SPIN : USE_LOCK_CODE;
    return blame.culprit->work.is_parallel && (blame.use != USE_SERIAL || blame.culprit->candidacy)
               ? USE_IMBALANCE_SPIN
               : USE_SERIAL_SPIN;
}

static void book_behind(Accounting *accounting, Blame blame, Shares shares, int busy)
{
    /* A slow stage could be given cores that the program has no threads for yet. */
    int lost = shares.idle + (blame.use == USE_STAGE ? shares.spare : 0);
    double gain = (double)length(accounting) / MAX(busy + lost, 1);
    gint64 time = length(accounting) - excuse(accounting, blame, shares, gain);
    const ThreadActivity *culprit = blame.culprit;
    if (culprit->is_prompted && culprit->work.is_parallel)
        accounting->diagnosis->on_demand += time;
    if (blame.use == USE_SERIAL ? shares.idle + shares.spinning > 0
                                : shares.spinning > 0 && spin_use(blame) == USE_SERIAL_SPIN) {
        accounting->diagnosis->serial.wall += time;
        accounting->diagnosis->serial.work +=
            time * MAX(accounting->activity->parts[PART_WORKER].length, 1);
    }
    book(accounting, blame.use, blame.subject, shares.idle * time,
         gain * lost / MAX(shares.idle, 1));
    ledger_blame(accounting->ledger, blame.use, culprit->thread, culprit->stack, time,
                 shares.idle * time);
    book(accounting, spin_use(blame), blame.subject, shares.spinning * time, gain);
    ledger_blame(accounting->ledger, spin_use(blame), culprit->thread, culprit->stack,
                 shares.idle > 0 ? 0 : time, shares.spinning * time);
}

static void book_idle(Accounting *accounting, Blame blame, Shares shares, int busy)
{
    Diagnosis *diagnosis = accounting->diagnosis;
    const Activity *activity = accounting->activity;
    int on_cores = activity->running.threads + activity->spinning;
    Account *stall = on_cores + activity->runnable == 0 ? find_stall(activity) : NULL;
    gboolean is_tracers =
        stall ? stall->use == USE_TRACER : on_cores == 1 && activity->in_tracer == 1;
    if (activity->living > 0 && !is_tracers && !(stall && stall->use == USE_STOPPED))
        diagnosis->judged += length(accounting);
    gint64 idle = shares.idle * length(accounting);
    if (stall) {
        book_stall(accounting, stall, shares);
    } else if (is_tracers) {
        book(accounting, USE_TRACER, 0, idle, 0);
    } else if (blame.culprit && (blame.culprit->is_running || !is_throttled(accounting))) {
        book_behind(accounting, blame, shares, busy);
    } else {
        book(accounting, activity->runnable > 0 ? delay_use(accounting) : USE_NO_WORK, 0, idle, 0);
        book(accounting, USE_LATE_SPIN, 0, shares.spinning * length(accounting), 0);
    }
}

/* The program does nothing meanwhile, however many cores the collector has. */
static void book_pause(Accounting *accounting, int on_cores)
{
    Diagnosis *diagnosis = accounting->diagnosis;
    int cores = CLAMP(MAX(on_cores, diagnosis->width), 1, diagnosis->cores);
    book(accounting, USE_COLLECTOR, 0, cores * length(accounting),
         (double)length(accounting) / cores);
    book(accounting, USE_SPARE, 0, (diagnosis->cores - cores) * length(accounting), 0);
    diagnosis->judged += length(accounting);
}

static void book_stretch(Accounting *accounting)
{
    Diagnosis *diagnosis = accounting->diagnosis;
    Activity *activity = accounting->activity;
    if (accounting->time.from >= diagnosis->stuck.all_since) {
        book(accounting, USE_STUCK, 0, diagnosis->cores * length(accounting), 0);
        diagnosis->judged += length(accounting);
        return;
    }
    if (activity->awaiting_collector > 0 && activity->running.threads > 0 && diagnosis->cores > 0) {
        book_pause(accounting, activity->running.threads);
        return;
    }
    Shares shares = share_out(accounting);
    Blame blame = blame_find(activity, accounting->time.from);
    int busy = shares.running + shares.spinning + shares.runnable + shares.waiting;
    double gain =
        (double)length(accounting) / MAX(busy + (blame.use == USE_LOCK ? shares.idle : 0), 1);
    pool_serve(&activity->running, shares.running, length(accounting), gain);
    book_runnable(accounting, shares, gain);
    pool_serve(&activity->waiting, shares.waiting, length(accounting), gain);
    book_idle(accounting, blame, shares, busy);
    book(accounting, USE_SPARE, 0, shares.spare * length(accounting), 0);
    /* A lock at which threads only spin has no releases to tell its holder by. */
    if (activity->in_lock_code > 0 && blame.culprit && blame.culprit->code.kind == CODE_WORK)
        ledger_blame(accounting->ledger, USE_LOCK_CODE, blame.culprit->thread, blame.culprit->stack,
                     length(accounting), length(accounting));
}

/* The guest sees stolen time as a thread that runs, or as one that is slow to get its core. */
static void book_stolen(Diagnosis *diagnosis)
{
    Ledger *ledger = &diagnosis->ledger;
    gint64 stolen = timeline_counters_between(diagnosis->timeline, ledger->range).steal_ns /
                    MAX(recording_machine_cores(diagnosis->selection->recording), 1) *
                    diagnosis->cores;
    Account *queued = ledger_account(ledger, USE_QUEUED, 0),
            *execution = ledger_account(ledger, USE_EXECUTION, 0);
    gint64 ours = queued->total + execution->total, others = ledger_sum(ledger, USE_OTHERS).total;
    stolen = (gint64)((double)stolen * (double)ours / (double)MAX(ours + others, 1));
    gint64 of_queued = (gint64)((double)stolen * (double)queued->total / (double)MAX(ours, 1));
    account_transfer(queued, ledger_account(ledger, USE_STOLEN, 0), of_queued);
    account_transfer(execution, ledger_account(ledger, USE_STOLEN, 0), stolen - of_queued);
}

/* Polling misses the last of a thread that ends, and all of a brief one that is like it. */
static gint64 sum_unpolled(const Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    gint64 ended = 0;
    for (guint i = 0; diagnosis->timeline->facts->is_sampled && i < selection->threads->len; i++) {
        gint64 end = selection_thread(selection, i)->end;
        ended += end > selection->range.from && end < selection->range.to;
    }
    return ended * UNPOLLED_NS;
}

/* Where only the program is seen, the machine's busy time says how much others ran meanwhile. */
static void book_unseen_others(Diagnosis *diagnosis)
{
    Ledger *ledger = &diagnosis->ledger;
    Counters counters = timeline_counters_between(diagnosis->timeline, ledger->range);
    gint64 others = counters.busy_ns - counters.recorder_ns;
    for (guint32 core = 0; core < diagnosis->timeline->facts->cores; core++)
        for (int role = 0; role < ROLES; role++)
            others -= runs_between(diagnosis->timeline, core, ledger->range).ns[role];
    Account *queued = ledger_account(ledger, USE_QUEUED, 0);
    account_transfer(queued, ledger_account(ledger, USE_TRACER, 0), counters.recorder_ns);
    gint64 may_be_own = CLAMP(others, 0, sum_unpolled(diagnosis));
    account_transfer(queued, ledger_account(ledger, USE_UNKNOWN, 0), may_be_own);
    account_transfer(queued, ledger_account(ledger, USE_OTHERS, 0), MAX(others - may_be_own, 0));
}

static void sweep_selection(Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    const Timeline *timeline = diagnosis->timeline;
    Pool pool = {0};
    g_auto(Activity) activity;
    g_auto(Sweep) sweep;
    activity_init(&activity, diagnosis);
    sweep_init(&sweep, selection);
    g_autoptr(Strangers) strangers = strangers_new(selection, &diagnosis->ledger, &pool);
    Accounting accounting = {diagnosis, &diagnosis->ledger, &activity, .strangers = &pool};

    gsize sample = timeline_find_sample(timeline, selection->range.from);
    for (gint64 now = selection->range.from;
         now < selection->range.to && !selection_is_cancelled(selection);) {
        gint64 sampled =
            sample < timeline->sample_count ? timeline->samples[sample].time : G_MAXINT64;
        gint64 visited = strangers_next_time(strangers), changed = sweep_next_time(&sweep);
        gint64 next = MIN(changed, MIN(sampled, visited));
        if (next > now) {
            accounting.time = (Interval){now, next};
            book_stretch(&accounting);
            now = next;
        } else if (visited <= now) {
            strangers_take(strangers);
        } else if (sampled > now) {
            activity_change(&activity, sweep_take(&sweep));
        } else if (selection_has_sample(selection, &timeline->samples[sample++])) {
            activity_sample(&activity, &timeline->samples[sample - 1]);
        }
    }
}

void diagnosis_keep_accounts(Diagnosis *diagnosis)
{
    sweep_selection(diagnosis);
    if (!diagnosis->timeline->facts->sees_others) {
        book_unseen_others(diagnosis);
        diagnosis_book_hot_locks(diagnosis);
    }
    book_stolen(diagnosis);
}
