#include "activity.h"

#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

void activity_init(Activity *activity, Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    const Timeline *timeline = diagnosis->timeline;
    *activity =
        (Activity){diagnosis, g_new0(ThreadActivity, timeline->thread_count),
                   .candidates = g_sequence_new(NULL),
                   .waiters = g_hash_table_new_full(NULL, NULL, NULL, g_free), .early_since = -1};
    for (guint i = 0; i < selection->threads->len; i++) {
        guint32 number = g_array_index(selection->threads, guint32, i);
        const Thread *thread = &timeline->threads[number];
        gint64 work = totals_between(timeline, thread, selection->range).ns[STATE_EXECUTION];
        activity->members[number] = (ThreadActivity){
            .thread = number,
            .index = SWEEP_ENDED,
            .work.is_parallel = codes_is_worker(diagnosis->codes, number),
            .is_slow_stage =
                g_hash_table_contains(diagnosis->slow_stages, GUINT_TO_POINTER(number + 1)),
            .is_background = thread->is_housekeeper ||
                             !reaches_percent(work, diagnosis->execution,
                                              (double)BACKGROUND_PERCENT / selection->threads->len),
            .part = PARTS,
            .link.data = &activity->members[number],
            .burst_start = MAX(thread->start, selection->range.from),
            .delay = {.as_of = activity->early_since},
        };
    }
}

static const Thread *thread_of(const Activity *activity, const ThreadActivity *member)
{
    return &activity->diagnosis->timeline->threads[member->thread];
}

/* Books a member's time on a core since its last change. It then has `cores`. */
static void settle_running(Activity *activity, ThreadActivity *member, gint64 now, int cores)
{
    static const Use uses[] = {
        [CODE_WORK] = USE_EXECUTION,    [CODE_SPIN] = USE_SPIN,      [CODE_LOCK] = USE_LOCK_CODE,
        [CODE_FAULT] = USE_PAGING_CODE, [CODE_SYNC] = USE_DISK_CODE, [CODE_TRACER] = USE_TRACER};
    Ledger *ledger = &activity->diagnosis->ledger;
    Use use = uses[member->code.kind];
    Account *account =
        member->claim.threads
            ? ledger_account(ledger, use, use == USE_LOCK_CODE ? member->code.lock : 0)
            : NULL;
    gint64 amount = pool_settle(&activity->running, &member->claim, ledger, account, now, cores);
    if (use != USE_LOCK_CODE && use != USE_TRACER)
        ledger_blame(ledger, use, member->thread, member->stack, amount, amount);
}

void activity_clear(Activity *activity)
{
    Diagnosis *diagnosis = activity->diagnosis;
    gint64 end = diagnosis->selection->range.to;
    for (gsize i = 0; i < diagnosis->timeline->thread_count; i++)
        settle_running(activity, &activity->members[i], end, 0);
    for (Use use = 0; use < USES; use++)
        for (const GList *link = activity->causes[use].head; link; link = link->next) {
            Waiters *waiters = link->data;
            pool_settle(&activity->waiting, &waiters->claim, &diagnosis->ledger, waiters->account,
                        end, 0);
        }
    pool_close(&activity->running);
    pool_close(&activity->waiting);
    g_free(activity->members);
    g_sequence_free(activity->candidates);
    g_hash_table_unref(activity->waiters);
}

static gint64 seniority(const ThreadActivity *member)
{
    return member->is_early ? -1 : member->burst_start;
}

static int compare_seniority(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return (seniority(a) > seniority(b)) - (seniority(a) < seniority(b));
}

/* Code that few of the program's threads ever run is a narrow phase, and has no stragglers. */
static gboolean may_straggle(const Activity *activity, const ThreadActivity *member)
{
    return member->part <= PART_BACKGROUND && member->work.is_parallel &&
           !member->work.is_waiting &&
           (member->work.team < 2 || member->work.team * 2 > activity->diagnosis->width);
}

static Part find_part(const ThreadActivity *member)
{
    CodeKind kind = member->code.kind;
    gboolean spins = kind == CODE_BARRIER_SPIN || kind == CODE_SPIN;
    if (!member->is_running && (!member->is_displaced || spins))
        return PARTS;
    if (member->is_slow_stage ||
        (kind == CODE_WORK && member->code.is_exclusive && !member->is_prompted))
        return PART_STAGE;
    return spins || (kind == CODE_LOCK && member->is_running) ? PART_SPINNER
           : member->is_background                            ? PART_BACKGROUND
                                                              : PART_WORKER;
}

static void count_running(Activity *activity, const ThreadActivity *member, int step)
{
    if (!member->is_running)
        return;
    activity->spinning += member->code.kind == CODE_BARRIER_SPIN ? step : 0;
    activity->in_lock_code += member->code.kind == CODE_LOCK ? step : 0;
    activity->in_tracer += member->code.kind == CODE_TRACER ? step : 0;
}

/* Each change of a member lies between these two. */
static void withdraw(Activity *activity, ThreadActivity *member, gint64 now)
{
    settle_running(activity, member, now, 0);
    count_running(activity, member, -1);
    if (member->part != PARTS)
        g_queue_unlink(&activity->parts[member->part], &member->link);
    g_clear_pointer(&member->candidacy, g_sequence_remove);
}

static void enlist(Activity *activity, ThreadActivity *member, gint64 now)
{
    settle_running(activity, member, now,
                   member->is_running && member->code.kind != CODE_BARRIER_SPIN);
    count_running(activity, member, 1);
    member->part = find_part(member);
    if (member->part != PARTS)
        g_queue_push_head_link(&activity->parts[member->part], &member->link);
    if (may_straggle(activity, member))
        member->candidacy =
            g_sequence_insert_sorted(activity->candidates, member, compare_seniority, NULL);
}

ThreadActivity *activity_straggler(const Activity *activity)
{
    if (activity->early == 0 || g_sequence_is_empty(activity->candidates))
        return NULL;
    ThreadActivity *first = g_sequence_get(g_sequence_get_begin_iter(activity->candidates));
    return seniority(first) <= activity->early_since ? first : NULL;
}

static Totals totals_since(const Activity *activity, const ThreadActivity *member, gint64 from,
                           gint64 now)
{
    return totals_between(activity->diagnosis->timeline, thread_of(activity, member),
                          (Interval){from, now});
}

/* A filter that has finished says nothing of the compiler beside it. */
static gboolean has_peer_at_work(const Activity *activity, const ThreadActivity *member)
{
    return g_sequence_is_empty(activity->candidates) ||
           thread_of(activity, g_sequence_get(g_sequence_get_begin_iter(activity->candidates)))
                   ->process_name == thread_of(activity, member)->process_name;
}

/* A thread that only passed through, as at the barrier before a serial part, is not early. */
static void become_early(Activity *activity, ThreadActivity *member, gint64 now, gint64 idle_time)
{
    if (member->is_early || !codes_is_worker(activity->diagnosis->codes, member->thread) ||
        (member->has_sample && !member->has_worked) || !has_peer_at_work(activity, member))
        return;
    Totals own = totals_since(activity, member, member->burst_start, now);
    if (!reaches_percent(own.ns[STATE_EXECUTION], idle_time, EARLY_PERCENT))
        return;
    member->is_early = TRUE;
    activity->early++;
    activity->early_since = now;
    activity->early_burst_start = member->burst_start;
    activity->early_queued = own.ns[STATE_PREEMPTION];
    activity->early_locked_out = member->locked_out;
}

Delay *activity_delay(const Activity *activity, ThreadActivity *straggler)
{
    if (straggler->delay.as_of != activity->early_since) {
        Totals totals =
            totals_since(activity, straggler, activity->early_burst_start, activity->early_since);
        /* A team's threads are created one after another. */
        const Thread *thread = thread_of(activity, straggler);
        gint64 late = thread->pid != thread->tid && straggler->burst_start == thread->start
                          ? MAX(thread->start - activity->early_burst_start, 0)
                          : 0;
        straggler->delay = (Delay){activity->early_since,
                                   totals.ns[STATE_PREEMPTION] - activity->early_queued + late,
                                   straggler->locked_out - activity->early_locked_out};
    }
    return &straggler->delay;
}

static void begin_burst(Activity *activity, ThreadActivity *member, gint64 now,
                        gboolean is_prompted)
{
    activity->early -= member->is_early;
    activity->last_start = member->is_background ? activity->last_start : now;
    member->is_early = member->is_answering = member->has_sample = member->has_worked = FALSE;
    member->burst_start = now;
    member->locked_out = 0;
    member->is_prompted = is_prompted;
    member->prompted_at = now;
}

/* Without wakers, a wait for input may well be for another of the program's threads. */
static gboolean stands_by(const Activity *activity, const ThreadActivity *member)
{
    if (member->wait == WAIT_INPUT && timeline_estimates(activity->diagnosis->timeline))
        return TRUE;
    return member->is_background && (member->wait == WAIT_INPUT || member->wait == WAIT_SLEEP ||
                                     member->wait == WAIT_STOPPED || member->wait == WAIT_UNKNOWN);
}

static void count_idle(Activity *activity, const ThreadActivity *member, int step)
{
    const Diagnosis *diagnosis = activity->diagnosis;
    const Segment *segment = &diagnosis->timeline->segments[member->index];
    activity->awaiting_collector += member->wait == WAIT_COLLECTOR ? step : 0;
    if (member->wait != WAIT_IDLE || member->is_background)
        return;
    activity->at_barrier += waits_is_at_barrier(diagnosis->waits, segment) ? step : 0;
    activity->in_scheduler += waits_is_in_scheduler(diagnosis->waits, segment) ? step : 0;
}

static void count_waiter(Activity *activity, const ThreadActivity *member, gint64 now, int step)
{
    Waiters *waiters = member->waiters;
    count_idle(activity, member, step);
    if (!waiters)
        return;
    Use use = waiters->account->use;
    if (waiters->claim.threads + waiters->standing_by == 0)
        g_queue_push_head_link(&activity->causes[use], &waiters->link);
    int wanting = stands_by(activity, member) ? 0 : step;
    waiters->standing_by += step - wanting;
    activity->wanting[use] += wanting;
    pool_settle(&activity->waiting, &waiters->claim, &activity->diagnosis->ledger, waiters->account,
                now, waiters->claim.threads + wanting);
    if (waiters->claim.threads + waiters->standing_by == 0)
        g_queue_unlink(&activity->causes[use], &waiters->link);
}

static Account *find_awaited(const Activity *activity, const ThreadActivity *member)
{
    static const Use uses[WAIT_UNKNOWN + 1] = {
        [WAIT_LOCK] = USE_LOCK,       [WAIT_DISK] = USE_DISK,         [WAIT_PAGING] = USE_PAGING,
        [WAIT_INPUT] = USE_INPUT,     [WAIT_SLEEP] = USE_SLEEP,       [WAIT_TRACER] = USE_TRACER,
        [WAIT_STOPPED] = USE_STOPPED, [WAIT_BLOCKING] = USE_BLOCKING, [WAIT_UNKNOWN] = USE_UNKNOWN};
    Diagnosis *diagnosis = activity->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const Segment *segment = &timeline->segments[member->index];
    gint64 stuck_since = diagnosis->stuck.since[member->thread];
    if (member->wait != WAIT_NONE && stuck_since != G_MAXINT64 &&
        (timeline->segment_starts[member->index] >= stuck_since ||
         (member->wait == WAIT_LOCK &&
          member->index == thread_last_segment(thread_of(activity, member)))))
        return ledger_account(&diagnosis->ledger, USE_STUCK, 0);
    Use use = uses[member->wait];
    guint32 subject = use == USE_LOCK ? lock_table_find(&diagnosis->waits->locks, segment) : 0;
    return use == USE_EXECUTION ? NULL : ledger_account(&diagnosis->ledger, use, subject);
}

static Waiters *find_waiters(Activity *activity, Account *account)
{
    Waiters *waiters = account ? g_hash_table_lookup(activity->waiters, account) : NULL;
    if (account && !waiters) {
        waiters = g_new(Waiters, 1);
        *waiters = (Waiters){account, .link.data = waiters};
        g_hash_table_insert(activity->waiters, account, waiters);
    }
    return waiters;
}

/* The last to reach a barrier does not wait, but its next phase begins too. */
static void restart_waker(Activity *activity, guint32 thread, gint64 now)
{
    ThreadActivity *waker = &activity->members[thread];
    if (!activity->diagnosis->selection->is_shown[thread] || waker->burst_start == now)
        return;
    waker->burst_start = now;
    waker->locked_out = 0;
    if (waker->candidacy)
        g_sequence_sort_changed(waker->candidacy, compare_seniority, NULL);
}

static void end_wait(Activity *activity, ThreadActivity *member, gint64 now)
{
    const Timeline *timeline = activity->diagnosis->timeline;
    const Segment *segment = &timeline->segments[member->index];
    member->released =
        member->wait == WAIT_LOCK || member->wait == WAIT_DISK ? member->waiters->account : NULL;
    if (member->wait == WAIT_LOCK) {
        member->last_lock = member->released;
        member->locked_out +=
            now - MAX(timeline->segment_starts[member->index], member->burst_start);
    }
    /* A timed wait that only runs out brings no new work. */
    gboolean is_idle = member->wait == WAIT_IDLE && segment->cause != CAUSE_TIMER;
    if (!is_idle && member->wait != WAIT_INPUT && member->wait != WAIT_SLEEP &&
        member->wait != WAIT_UI) {
        if (member->wait == WAIT_UNKNOWN && !member->is_background)
            activity->last_start = now;
        return;
    }
    begin_burst(activity, member, now,
                !is_idle || waits_ends_by_prompt(activity->diagnosis->waits,
                                                 thread_of(activity, member), member->index));
    member->is_answering = wait_is_for_message(timeline, segment);
    if (wait_waker(timeline, segment) && wait_object(timeline, segment)->kind == LOCK_BARRIER)
        restart_waker(activity, segment->other - 1, now);
}

static void leave_segment(Activity *activity, ThreadActivity *member, gint64 now)
{
    if (member->is_runnable && member->released)
        activity->released = NULL;
    activity->living--;
    activity->runnable -= member->is_runnable;
    activity->yielding -= member->yields;
    count_waiter(activity, member, now, -1);
    end_wait(activity, member, now);
    member->is_running = member->is_displaced = FALSE;
}

static gboolean is_displaced_by_stranger(const Diagnosis *diagnosis, const Segment *segment)
{
    return segment->state == STATE_PREEMPTION && segment->cause != CAUSE_QUEUED &&
           !(segment->other && diagnosis->selection->is_shown[segment->other - 1]);
}

static void enter_segment(Activity *activity, ThreadActivity *member, gint64 now)
{
    const Diagnosis *diagnosis = activity->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const Thread *thread = thread_of(activity, member);
    const Segment *segment = &timeline->segments[member->index];
    member->wait = waits_kind(diagnosis->waits, thread, member->index);
    member->is_running = segment->state == STATE_EXECUTION;
    member->is_runnable = member->wait == WAIT_NONE && !member->is_running;
    member->is_displaced = member->is_runnable && is_displaced_by_stranger(diagnosis, segment);
    member->yields = member->is_runnable && segment->cause == CAUSE_YIELDED;
    member->waiters = find_waiters(activity, find_awaited(activity, member));
    if (member->is_runnable && member->released)
        activity->released = member->released;
    activity->living++;
    activity->runnable += member->is_runnable;
    activity->yielding += member->yields;
    count_waiter(activity, member, now, 1);
    if (member->wait == WAIT_IDLE && timeline->sites[segment->site].api_kind != API_CHILD_WAIT &&
        !waits_ends_by_prompt(diagnosis->waits, thread, member->index))
        become_early(activity, member, now,
                     timeline_segment_time(timeline, thread, member->index).to - now);
}

void activity_change(Activity *activity, Change change)
{
    ThreadActivity *member = &activity->members[change.thread];
    withdraw(activity, member, change.time);
    if (member->index != SWEEP_ENDED)
        leave_segment(activity, member, change.time);
    else if (!member->is_background)
        activity->last_start = change.time;
    member->index = change.index;
    if (change.index != SWEEP_ENDED)
        enter_segment(activity, member, change.time);
    else
        become_early(activity, member, change.time, ANSWER_NS);
    enlist(activity, member, change.time);
}

void activity_sample(Activity *activity, const Sample *sample)
{
    ThreadActivity *member = &activity->members[sample->thread];
    gboolean was_spinning = member->code.kind == CODE_BARRIER_SPIN;
    withdraw(activity, member, sample->time);
    member->code = codes_get(activity->diagnosis->codes, sample);
    member->stack = sample->stack;
    if (member->code.kind == CODE_WORK)
        member->work = member->code;
    /* A stage that never runs out of items is no longer answering whatever woke it. */
    member->is_prompted &=
        !member->code.is_exclusive || sample->time - member->prompted_at < ANSWER_NS;
    if (member->code.kind == CODE_BARRIER_SPIN && !was_spinning)
        become_early(activity, member, sample->time, 0);
    else if (member->code.kind != CODE_BARRIER_SPIN && was_spinning)
        begin_burst(activity, member, sample->time, FALSE);
    member->has_sample = TRUE;
    member->has_worked |= member->code.kind != CODE_BARRIER_SPIN && !member->code.is_waiting;
    enlist(activity, member, sample->time);
}
