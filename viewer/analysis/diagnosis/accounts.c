/*
 * Books each stretch in which nothing changes. Its cores go, in this order, to the running threads,
 * to whatever keeps runnable threads from a core, to what other threads wait for, and last to what
 * the running threads' code says of the idle rest.
 */
#include "activity.h"
#include "viewer/timeline/runs.h"

typedef struct {
    Diagnosis *diagnosis;
    Ledger *ledger;
    Activity *activity;
    Interval time;
    int free;        /* the cores that are not booked yet */
    GArray *allowed; /* the cores' numbers */
    gsize counter;   /* the first reading after the stretch's start */
} Accounting;

static gint64 length(const Accounting *accounting)
{
    return accounting->time.to - accounting->time.from;
}

static void book(Accounting *accounting, Use use, guint32 subject, gint64 amount)
{
    if (amount > 0)
        ledger_book(accounting->ledger, ledger_account(accounting->ledger, use, subject),
                    accounting->time, amount);
}

static void blame(Accounting *accounting, Use use, const ThreadActivity *culprit, gint64 amount)
{
    book(accounting, use, use == USE_STAGE ? culprit->thread + 1 : 0, amount);
    if (amount > 0)
        tally_add(accounting->ledger->culprits, (TallyKey){{use, culprit->thread, culprit->stack}},
                  amount);
}

static int take(Accounting *accounting, int wanted)
{
    int taken = CLAMP(wanted, 0, accounting->free);
    accounting->free -= taken;
    return taken;
}

/* Who keeps idle threads from having work, and how. NULL if nobody works. */
static ThreadActivity *find_culprit(const Activity *activity, Use *use)
{
    ThreadActivity *worker = NULL, *straggler = NULL;
    int workers = 0;
    for (guint i = 0; i < activity->running->len; i++) {
        ThreadActivity *member = activity->running->pdata[i];
        if (member->is_slow_stage) {
            *use = USE_STAGE;
            return member;
        }
        if (member->code.kind == CODE_BARRIER_SPIN || member->code.kind == CODE_SPIN)
            continue;
        workers += !member->is_background || !worker;
        worker = !worker || worker->is_background ? member : worker;
        if (member->is_in_parallel_code && activity->early > 0 &&
            (member->burst_start <= activity->early_since || member->is_early))
            straggler = member;
    }
    if (straggler)
        *use = USE_IMBALANCE;
    else
        *use = workers == 1 && !(worker->is_prompted && worker->is_in_parallel_code) ? USE_SERIAL
                                                                                     : USE_NO_WORK;
    return straggler ? straggler : worker;
}

static void book_barrier_spin(Accounting *accounting, const ThreadActivity *spinner)
{
    Use use;
    ThreadActivity *culprit = find_culprit(accounting->activity, &use);
    /* A sample stands for more than one short phase, so the code alone decides here. */
    if (!culprit || activity_delay(accounting->activity, culprit)->queued > 0)
        book(accounting, USE_LATE_SPIN, 0, length(accounting));
    else if (use == USE_STAGE)
        blame(accounting, USE_SPIN, spinner, length(accounting));
    else
        blame(accounting, culprit->is_in_parallel_code ? USE_IMBALANCE_SPIN : USE_SERIAL_SPIN,
              culprit, length(accounting));
}

static void book_running(Accounting *accounting)
{
    static const Use uses[] = {[CODE_WORK] = USE_EXECUTION,
                               [CODE_SPIN] = USE_SPIN,
                               [CODE_LOCK] = USE_LOCK_CODE,
                               [CODE_FAULT] = USE_PAGING_CODE,
                               [CODE_TRACER] = USE_TRACER};
    const GPtrArray *running = accounting->activity->running;
    for (guint i = 0; i < running->len && take(accounting, 1); i++) {
        const ThreadActivity *member = running->pdata[i];
        CodeKind kind = member->code.kind;
        if (kind == CODE_BARRIER_SPIN)
            book_barrier_spin(accounting, member);
        else if (kind != CODE_LOCK && kind != CODE_TRACER)
            blame(accounting, uses[kind], member, length(accounting));
        else
            book(accounting, uses[kind], member->code.lock, length(accounting));
    }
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

/* Returns what is left of `wanted`. */
static gint64 book_strangers(Accounting *accounting, guint32 core, gint64 wanted)
{
    const Timeline *timeline = accounting->diagnosis->timeline;
    for (guint64 i = runs_find(timeline, core, accounting->time.from);
         i < timeline->first_runs[core + 1] && timeline->runs[i].start < accounting->time.to; i++) {
        const Run *run = &timeline->runs[i];
        Role role = timeline->threads[run->thread].role;
        gint64 taken = MIN(
            MIN(run->end, accounting->time.to) - MAX(run->start, accounting->time.from), wanted);
        if (accounting->diagnosis->selection->is_shown[run->thread])
            continue;
        book(accounting, role == ROLE_TRACER ? USE_TRACER : USE_OTHERS,
             role == ROLE_TRACER ? 0 : run->thread + 1, taken);
        wanted -= taken;
    }
    return wanted;
}

static void book_runnable(Accounting *accounting)
{
    const Activity *activity = accounting->activity;
    int served = take(accounting, activity->runnable);
    gint64 wanted = served * length(accounting);
    ledger_book(accounting->ledger, &accounting->diagnosis->queueing, accounting->time,
                MAX(activity->runnable - activity->yielding - served, 0) * length(accounting));
    if (wanted == 0)
        return;
    gboolean throttled = is_throttled(accounting);
    for (guint i = 0;
         wanted > 0 && i < accounting->allowed->len && !(throttled && activity->running->len == 0);
         i++)
        wanted = book_strangers(accounting, g_array_index(accounting->allowed, guint32, i), wanted);
    /* A lock that has been handed to a thread does nothing until that thread is on a core. */
    if (!throttled && activity->released && accounting->diagnosis->timeline->facts->sees_others)
        ledger_book(accounting->ledger, activity->released, accounting->time, wanted);
    else
        book(accounting, throttled ? USE_THROTTLED : USE_QUEUED, 0, wanted);
}

static void book_waiting(Accounting *accounting)
{
    const GPtrArray *causes = accounting->activity->causes;
    for (guint i = 0; i < causes->len && accounting->free > 0; i++) {
        Account *account = causes->pdata[i];
        ledger_book(accounting->ledger, account, accounting->time,
                    take(accounting, account->wanting) * length(accounting));
    }
}

/* While no thread can run, the idle ones wait for whatever the others wait for. */
static Account *find_stall(const Accounting *accounting)
{
    static const int ranks[USES] = {
        [USE_STOPPED] = 8, [USE_STUCK] = 7,   [USE_TRACER] = 6, [USE_PAGING] = 5,
        [USE_DISK] = 4,    [USE_UNKNOWN] = 3, [USE_SLEEP] = 2,  [USE_INPUT] = 1};
    Account *stall = NULL;
    int best = 0;
    /* More causes than these leave no core to book. */
    for (guint i = 0;
         i < MIN(accounting->activity->causes->len, (guint)accounting->diagnosis->cores + USES);
         i++) {
        Account *account = accounting->activity->causes->pdata[i];
        int rank =
            ranks[account->use] ? ranks[account->use] + (account->wanting > 0 ? USES : 0) : 0;
        stall = rank > best ? account : stall;
        best = MAX(best, rank);
    }
    return stall;
}

/* Threads that wait for one that has no core lose their time to whatever keeps it off. */
static Use delay_use(Accounting *accounting)
{
    return is_throttled(accounting) ? USE_THROTTLED : USE_DELAYED;
}

/* A straggler that was kept from a core or a lock would have been done that much sooner. */
static void book_behind(Accounting *accounting, Use use, ThreadActivity *culprit, gint64 cores)
{
    Delay *delay = activity_delay(accounting->activity, culprit);
    gint64 queued = CLAMP(delay->queued, 0, length(accounting));
    gint64 locked_out = CLAMP(delay->locked_out, 0, length(accounting) - queued);
    delay->queued -= queued;
    delay->locked_out -= locked_out;
    if (use != USE_IMBALANCE)
        queued = locked_out = 0;
    book(accounting, delay_use(accounting), 0, cores * queued);
    if (locked_out > 0)
        ledger_book(accounting->ledger, culprit->last_lock, accounting->time, cores * locked_out);
    blame(accounting, use, culprit, cores * (length(accounting) - queued - locked_out));
}

static void book_idle(Accounting *accounting)
{
    Diagnosis *diagnosis = accounting->diagnosis;
    Activity *activity = accounting->activity;
    int cores = take(accounting, accounting->free - (diagnosis->cores - diagnosis->width));
    gint64 idle = cores * length(accounting);
    book(accounting, USE_SPARE, 0, take(accounting, accounting->free) * length(accounting));

    Use use;
    ThreadActivity *culprit = find_culprit(activity, &use);
    Account *stall =
        activity->running->len + activity->runnable == 0 ? find_stall(accounting) : NULL;
    gboolean is_tracers =
        (stall && stall->use == USE_TRACER) ||
        (culprit && activity->running->len == 1 && culprit->code.kind == CODE_TRACER);
    gboolean is_stopped = stall && stall->use == USE_STOPPED;
    diagnosis->judged +=
        activity->living > 0 && !is_tracers && !is_stopped ? length(accounting) : 0;
    if (stall)
        ledger_book(accounting->ledger, stall, accounting->time, idle);
    else if (is_tracers)
        book(accounting, USE_TRACER, 0, idle);
    else if (!culprit)
        book(accounting, activity->runnable > 0 ? delay_use(accounting) : USE_NO_WORK, 0, idle);
    else
        book_behind(accounting, use, culprit, cores);
}

static void book_stretch(Accounting *accounting)
{
    accounting->free = accounting->diagnosis->cores;
    if (accounting->time.from >= accounting->diagnosis->stuck.all_since)
        book(accounting, USE_STUCK, 0, take(accounting, accounting->free) * length(accounting));
    book_running(accounting);
    book_runnable(accounting);
    book_waiting(accounting);
    book_idle(accounting);
}

static GArray *list_allowed_cores(const Diagnosis *diagnosis)
{
    const Manifest *manifest = diagnosis->selection->recording->manifest;
    /* A list of CPUs is written as one of categories is. */
    struct cv_categories cpus = {0};
    char problem[128];
    gboolean is_known = manifest && manifest->affinity &&
                        cv_categories_parse(&cpus, manifest->affinity, problem, sizeof problem) &&
                        cpus.count > 0;
    GArray *allowed = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 core = 0; core < diagnosis->timeline->facts->cores; core++)
        if (!is_known || cv_categories_hold(&cpus, (int)core))
            g_array_append_val(allowed, core);
    cv_categories_clear(&cpus);
    return allowed;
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
    account_transfer(queued, ledger_account(ledger, USE_OTHERS, 0), MAX(others, 0));
}

void diagnosis_keep_accounts(Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    const Timeline *timeline = diagnosis->timeline;
    g_auto(Activity) activity;
    g_auto(Sweep) sweep;
    activity_init(&activity, diagnosis);
    sweep_init(&sweep, selection);
    g_autoptr(GArray) allowed = list_allowed_cores(diagnosis);
    Accounting accounting = {diagnosis, &diagnosis->ledger, &activity, .allowed = allowed};

    gsize sample = timeline_find_sample(timeline, selection->range.from);
    for (gint64 now = selection->range.from; now < selection->range.to;) {
        gint64 sampled =
            sample < timeline->sample_count ? timeline->samples[sample].time : G_MAXINT64;
        gint64 next = MIN(sweep_next_time(&sweep), sampled);
        if (next > now) {
            accounting.time = (Interval){now, next};
            book_stretch(&accounting);
            now = next;
        } else if (sampled > now) {
            activity_change(&activity, sweep_take(&sweep));
        } else if (selection_has_sample(selection, &timeline->samples[sample++])) {
            activity_sample(&activity, &timeline->samples[sample - 1]);
        }
    }
    if (!timeline->facts->sees_others)
        book_unseen_others(diagnosis);
    book_stolen(diagnosis);
}
