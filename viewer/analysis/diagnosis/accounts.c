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
    Crew *crew;
    Interval time;
    int free;        /* the cores that are not booked yet */
    GArray *allowed; /* the cores' numbers */
    gsize counter;   /* the first reading after the stretch's start */
} Books;

static gint64 length(const Books *books)
{
    return books->time.to - books->time.from;
}

static void book(Books *books, Use use, guint32 subject, gint64 amount)
{
    if (amount > 0)
        ledger_book(books->ledger, ledger_account(books->ledger, use, subject), books->time,
                    amount);
}

static void blame(Books *books, Use use, const Member *culprit, gint64 amount)
{
    book(books, use, use == USE_STAGE ? culprit->thread + 1 : 0, amount);
    if (amount > 0)
        tally_add(books->ledger->culprits, (TallyKey){{use, culprit->thread, culprit->stack}},
                  amount);
}

static int take(Books *books, int wanted)
{
    int taken = CLAMP(wanted, 0, books->free);
    books->free -= taken;
    return taken;
}

/* Who keeps idle threads from having work, and how. NULL if nobody works. */
static Member *find_culprit(const Crew *crew, Use *use)
{
    Member *worker = NULL, *straggler = NULL;
    int workers = 0;
    for (guint i = 0; i < crew->running->len; i++) {
        Member *member = crew->running->pdata[i];
        if (member->is_slow_stage) {
            *use = USE_STAGE;
            return member;
        }
        if (member->code.kind == CODE_BARRIER_SPIN || member->code.kind == CODE_SPIN)
            continue;
        workers += !member->is_background || !worker;
        worker = !worker || worker->is_background ? member : worker;
        if (member->is_in_parallel_code && crew->early > 0 &&
            (member->burst_start <= crew->early_since || member->is_early))
            straggler = member;
    }
    if (straggler)
        *use = USE_IMBALANCE;
    else
        *use = workers == 1 && !(worker->is_prompted && worker->is_in_parallel_code) ? USE_SERIAL
                                                                                     : USE_NO_WORK;
    return straggler ? straggler : worker;
}

static void book_barrier_spin(Books *books, const Member *spinner)
{
    Use use;
    Member *culprit = find_culprit(books->crew, &use);
    /* A sample stands for more than one short phase, so the code alone decides here. */
    if (!culprit || crew_excuse(books->crew, culprit)->queued > 0)
        book(books, USE_LATE_SPIN, 0, length(books));
    else if (use == USE_STAGE)
        blame(books, USE_SPIN, spinner, length(books));
    else
        blame(books, culprit->is_in_parallel_code ? USE_IMBALANCE_SPIN : USE_SERIAL_SPIN, culprit,
              length(books));
}

static void book_running(Books *books)
{
    static const Use uses[] = {[CODE_WORK] = USE_EXECUTION,
                               [CODE_SPIN] = USE_SPIN,
                               [CODE_LOCK] = USE_LOCK_CODE,
                               [CODE_FAULT] = USE_PAGING_CODE,
                               [CODE_TRACER] = USE_TRACER};
    const GPtrArray *running = books->crew->running;
    for (guint i = 0; i < running->len && take(books, 1); i++) {
        const Member *member = running->pdata[i];
        CodeKind kind = member->code.kind;
        if (kind == CODE_BARRIER_SPIN)
            book_barrier_spin(books, member);
        else if (kind != CODE_LOCK && kind != CODE_TRACER)
            blame(books, uses[kind], member, length(books));
        else
            book(books, uses[kind], member->code.lock, length(books));
    }
}

/* The kernel counts throttled time when it ends, which may be after the next reading. */
static gboolean is_throttled(Books *books)
{
    const Timeline *timeline = books->diagnosis->timeline;
    while (books->counter < timeline->counter_count &&
           timeline->counters[books->counter].time <= books->time.from)
        books->counter++;
    if (books->counter == 0)
        return FALSE;
    gsize later = MIN(books->counter + 1, timeline->counter_count - 1);
    return timeline->counters[later].totals.throttled_ns >
           timeline->counters[books->counter - 1].totals.throttled_ns;
}

/* Returns what is left of `wanted`. */
static gint64 book_strangers(Books *books, guint32 core, gint64 wanted)
{
    const Timeline *timeline = books->diagnosis->timeline;
    for (guint64 i = runs_find(timeline, core, books->time.from);
         i < timeline->first_runs[core + 1] && timeline->runs[i].start < books->time.to; i++) {
        const Run *run = &timeline->runs[i];
        Role role = timeline->threads[run->thread].role;
        gint64 taken =
            MIN(MIN(run->end, books->time.to) - MAX(run->start, books->time.from), wanted);
        if (books->diagnosis->selection->is_shown[run->thread])
            continue;
        book(books, role == ROLE_TRACER ? USE_TRACER : USE_OTHERS,
             role == ROLE_TRACER ? 0 : run->thread + 1, taken);
        wanted -= taken;
    }
    return wanted;
}

static void book_runnable(Books *books)
{
    const Crew *crew = books->crew;
    int served = take(books, crew->runnable);
    gint64 wanted = served * length(books);
    ledger_book(books->ledger, &books->diagnosis->queueing, books->time,
                MAX(crew->runnable - crew->yielding - served, 0) * length(books));
    if (wanted == 0)
        return;
    gboolean throttled = is_throttled(books);
    for (guint i = 0;
         wanted > 0 && i < books->allowed->len && !(throttled && crew->running->len == 0); i++)
        wanted = book_strangers(books, g_array_index(books->allowed, guint32, i), wanted);
    /* A lock that has been handed to a thread does nothing until that thread is on a core. */
    if (!throttled && crew->released && books->diagnosis->timeline->facts->sees_others)
        ledger_book(books->ledger, crew->released, books->time, wanted);
    else
        book(books, throttled ? USE_THROTTLED : USE_QUEUED, 0, wanted);
}

static void book_waiting(Books *books)
{
    const GPtrArray *causes = books->crew->causes;
    for (guint i = 0; i < causes->len && books->free > 0; i++) {
        Account *account = causes->pdata[i];
        ledger_book(books->ledger, account, books->time,
                    take(books, account->wanting) * length(books));
    }
}

/* While no thread can run, the idle ones wait for whatever the others wait for. */
static Account *find_stall(const Books *books)
{
    static const int ranks[USES] = {
        [USE_STOPPED] = 8, [USE_STUCK] = 7,   [USE_TRACER] = 6, [USE_PAGING] = 5,
        [USE_DISK] = 4,    [USE_UNKNOWN] = 3, [USE_SLEEP] = 2,  [USE_INPUT] = 1};
    Account *stall = NULL;
    int best = 0;
    /* More causes than these leave no core to book. */
    for (guint i = 0; i < MIN(books->crew->causes->len, (guint)books->diagnosis->cores + USES);
         i++) {
        Account *account = books->crew->causes->pdata[i];
        int rank =
            ranks[account->use] ? ranks[account->use] + (account->wanting > 0 ? USES : 0) : 0;
        stall = rank > best ? account : stall;
        best = MAX(best, rank);
    }
    return stall;
}

/* Threads that wait for one that has no core lose their time to whatever keeps it off. */
static Use delay_use(Books *books)
{
    return is_throttled(books) ? USE_THROTTLED : USE_DELAYED;
}

/* A straggler that was kept from a core or a lock would have been done that much sooner. */
static void book_behind(Books *books, Use use, Member *culprit, gint64 cores)
{
    Excuse *excuse = crew_excuse(books->crew, culprit);
    gint64 queued = CLAMP(excuse->queued, 0, length(books));
    gint64 locked_out = CLAMP(excuse->locked_out, 0, length(books) - queued);
    excuse->queued -= queued;
    excuse->locked_out -= locked_out;
    if (use != USE_IMBALANCE)
        queued = locked_out = 0;
    book(books, delay_use(books), 0, cores * queued);
    if (locked_out > 0)
        ledger_book(books->ledger, culprit->last_lock, books->time, cores * locked_out);
    blame(books, use, culprit, cores * (length(books) - queued - locked_out));
}

static void book_idle(Books *books)
{
    Diagnosis *diagnosis = books->diagnosis;
    Crew *crew = books->crew;
    int cores = take(books, books->free - (diagnosis->cores - diagnosis->width));
    gint64 idle = cores * length(books);
    book(books, USE_SPARE, 0, take(books, books->free) * length(books));

    Use use;
    Member *culprit = find_culprit(crew, &use);
    Account *stall = crew->running->len + crew->runnable == 0 ? find_stall(books) : NULL;
    gboolean is_tracers = (stall && stall->use == USE_TRACER) ||
                          (culprit && crew->running->len == 1 && culprit->code.kind == CODE_TRACER);
    gboolean is_stopped = stall && stall->use == USE_STOPPED;
    diagnosis->judged += crew->living > 0 && !is_tracers && !is_stopped ? length(books) : 0;
    if (stall)
        ledger_book(books->ledger, stall, books->time, idle);
    else if (is_tracers)
        book(books, USE_TRACER, 0, idle);
    else if (!culprit)
        book(books, crew->runnable > 0 ? delay_use(books) : USE_NO_WORK, 0, idle);
    else
        book_behind(books, use, culprit, cores);
}

static void book_stretch(Books *books)
{
    books->free = books->diagnosis->cores;
    if (books->time.from >= books->diagnosis->stuck.all_since)
        book(books, USE_STUCK, 0, take(books, books->free) * length(books));
    book_running(books);
    book_runnable(books);
    book_waiting(books);
    book_idle(books);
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
    g_auto(Crew) crew;
    g_auto(Sweep) sweep;
    crew_init(&crew, diagnosis);
    sweep_init(&sweep, selection);
    g_autoptr(GArray) allowed = list_allowed_cores(diagnosis);
    Books books = {diagnosis, &diagnosis->ledger, &crew, .allowed = allowed};

    gsize sample = timeline_find_sample(timeline, selection->range.from);
    for (gint64 now = selection->range.from; now < selection->range.to;) {
        gint64 sampled =
            sample < timeline->sample_count ? timeline->samples[sample].time : G_MAXINT64;
        gint64 next = MIN(sweep_next_time(&sweep), sampled);
        if (next > now) {
            books.time = (Interval){now, next};
            book_stretch(&books);
            now = next;
        } else if (sampled > now) {
            crew_change(&crew, sweep_take(&sweep));
        } else if (selection_has_sample(selection, &timeline->samples[sample++])) {
            crew_sample(&crew, &timeline->samples[sample - 1]);
        }
    }
    if (!timeline->facts->sees_others)
        book_unseen_others(diagnosis);
    book_stolen(diagnosis);
}
