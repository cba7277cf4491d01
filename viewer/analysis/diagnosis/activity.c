#include "activity.h"

#include "viewer/format/units.h"
#include "viewer/timeline/totals.h"

void activity_init(Activity *activity, Diagnosis *diagnosis)
{
    const Selection *selection = diagnosis->selection;
    const Timeline *timeline = diagnosis->timeline;
    *activity = (Activity){diagnosis, g_new0(ThreadActivity, timeline->thread_count),
                           g_ptr_array_new(), g_ptr_array_new(), .early_since = -1};
    for (guint i = 0; i < selection->threads->len; i++) {
        guint32 number = g_array_index(selection->threads, guint32, i);
        const Thread *thread = &timeline->threads[number];
        gint64 work = totals_between(timeline, thread, selection->range).ns[STATE_EXECUTION];
        activity->members[number] = (ThreadActivity){
            .thread = number,
            .index = SWEEP_ENDED,
            .is_in_parallel_code = codes_is_worker(diagnosis->codes, number),
            .is_slow_stage =
                g_hash_table_contains(diagnosis->slow_stages, GUINT_TO_POINTER(number + 1)),
            .is_background = !reaches_percent(work, diagnosis->execution,
                                              (double)BACKGROUND_PERCENT / selection->threads->len),
            .burst_start = MAX(thread->start, selection->range.from),
            .delay = {.as_of = activity->early_since},
        };
    }
}

void activity_clear(Activity *activity)
{
    g_free(activity->members);
    g_ptr_array_unref(activity->running);
    g_ptr_array_unref(activity->causes);
}

static const Thread *thread_of(const Activity *activity, const ThreadActivity *member)
{
    return &activity->diagnosis->timeline->threads[member->thread];
}

static Totals totals_since(const Activity *activity, const ThreadActivity *member, gint64 from,
                           gint64 now)
{
    return totals_between(activity->diagnosis->timeline, thread_of(activity, member),
                          (Interval){from, now});
}

/* A thread that only passed through, as at the barrier before a serial part, is not early. */
static void become_early(Activity *activity, ThreadActivity *member, gint64 now, gint64 idle_time)
{
    if (member->is_early || !codes_is_worker(activity->diagnosis->codes, member->thread))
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
        straggler->delay =
            (Delay){activity->early_since, totals.ns[STATE_PREEMPTION] - activity->early_queued,
                    straggler->locked_out - activity->early_locked_out};
    }
    return &straggler->delay;
}

static void begin_burst(Activity *activity, ThreadActivity *member, gint64 now,
                        gboolean is_prompted)
{
    activity->early -= member->is_early;
    member->is_early = FALSE;
    member->burst_start = now;
    member->locked_out = 0;
    member->is_prompted = is_prompted;
}

static gboolean stands_by(const ThreadActivity *member)
{
    return member->is_background && (member->wait == WAIT_INPUT || member->wait == WAIT_SLEEP ||
                                     member->wait == WAIT_STOPPED || member->wait == WAIT_UNKNOWN);
}

static void count_waiter(Activity *activity, const ThreadActivity *member, int step)
{
    Account *account = member->awaited;
    if (!account)
        return;
    if (account->wanting + account->standing_by == 0) {
        account->place = activity->causes->len;
        g_ptr_array_add(activity->causes, account);
    }
    *(stands_by(member) ? &account->standing_by : &account->wanting) += step;
    if (account->wanting + account->standing_by == 0) {
        ((Account *)activity->causes->pdata[activity->causes->len - 1])->place = account->place;
        g_ptr_array_remove_index_fast(activity->causes, account->place);
    }
}

static Account *account_for(Activity *activity, const ThreadActivity *member)
{
    static const Use uses[] = {
        [WAIT_LOCK] = USE_LOCK,       [WAIT_DISK] = USE_DISK,      [WAIT_PAGING] = USE_PAGING,
        [WAIT_INPUT] = USE_INPUT,     [WAIT_SLEEP] = USE_SLEEP,    [WAIT_TRACER] = USE_TRACER,
        [WAIT_STOPPED] = USE_STOPPED, [WAIT_UNKNOWN] = USE_UNKNOWN};
    Diagnosis *diagnosis = activity->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    if (member->index == thread_last_segment(thread_of(activity, member)) &&
        diagnosis->stuck.since[member->thread] != G_MAXINT64 &&
        (member->wait == WAIT_LOCK ||
         timeline->segment_starts[member->index] >= diagnosis->stuck.since[member->thread]))
        return ledger_account(&diagnosis->ledger, USE_STUCK, 0);
    Use use = uses[member->wait];
    guint32 object = use == USE_LOCK || use == USE_DISK
                         ? timeline->sites[timeline->segments[member->index].site].object
                         : 0;
    return use == USE_EXECUTION ? NULL : ledger_account(&diagnosis->ledger, use, object);
}

static void end_wait(Activity *activity, ThreadActivity *member, gint64 now)
{
    const Timeline *timeline = activity->diagnosis->timeline;
    const Segment *segment = &timeline->segments[member->index];
    member->released = member->wait == WAIT_LOCK ? member->awaited : NULL;
    if (member->released) {
        member->last_lock = member->released;
        member->locked_out +=
            now - MAX(timeline->segment_starts[member->index], member->burst_start);
    }
    if (member->wait == WAIT_INPUT || member->wait == WAIT_SLEEP || member->wait == WAIT_UI)
        begin_burst(activity, member, now, TRUE);
    /* A timed wait that only runs out brings no new work. */
    if (member->wait != WAIT_IDLE || segment->cause == CAUSE_TIMER)
        return;
    begin_burst(activity, member, now,
                waits_ends_by_prompt(&activity->diagnosis->waits, thread_of(activity, member),
                                     member->index));
    /* The last to reach a barrier does not wait, but its next phase begins too. */
    if (wait_waker(timeline, segment) && wait_object(timeline, segment)->kind == LOCK_BARRIER) {
        activity->members[segment->other - 1].burst_start = now;
        activity->members[segment->other - 1].locked_out = 0;
    }
}

static void leave_segment(Activity *activity, ThreadActivity *member, gint64 now)
{
    if (member->is_running)
        g_ptr_array_remove_fast(activity->running, member);
    if (member->is_runnable && member->released)
        activity->released = NULL;
    activity->living--;
    activity->runnable -= member->is_runnable;
    activity->yielding -= member->yields;
    count_waiter(activity, member, -1);
    end_wait(activity, member, now);
}

static void enter_segment(Activity *activity, ThreadActivity *member, gint64 now)
{
    const Diagnosis *diagnosis = activity->diagnosis;
    const Thread *thread = thread_of(activity, member);
    const Segment *segment = &diagnosis->timeline->segments[member->index];
    member->wait = waits_kind(&diagnosis->waits, thread, member->index);
    member->is_running = segment->state == STATE_EXECUTION;
    member->is_runnable = member->wait == WAIT_NONE && !member->is_running;
    member->yields = member->is_runnable && segment->cause == CAUSE_YIELDED;
    member->awaited = account_for(activity, member);
    if (member->is_running)
        g_ptr_array_add(activity->running, member);
    if (member->is_runnable && member->released)
        activity->released = member->released;
    activity->living++;
    activity->runnable += member->is_runnable;
    activity->yielding += member->yields;
    count_waiter(activity, member, 1);
    if (member->wait == WAIT_IDLE &&
        !waits_ends_by_prompt(&diagnosis->waits, thread, member->index))
        become_early(activity, member, now,
                     timeline_segment_time(diagnosis->timeline, thread, member->index).to - now);
}

void activity_change(Activity *activity, Change change)
{
    ThreadActivity *member = &activity->members[change.thread];
    if (member->index != SWEEP_ENDED)
        leave_segment(activity, member, change.time);
    member->index = change.index;
    if (change.index != SWEEP_ENDED)
        enter_segment(activity, member, change.time);
    else
        become_early(activity, member, change.time, 0);
}

void activity_sample(Activity *activity, const Sample *sample)
{
    ThreadActivity *member = &activity->members[sample->thread];
    gboolean was_spinning = member->code.kind == CODE_BARRIER_SPIN;
    member->code = codes_get(activity->diagnosis->codes, sample);
    member->stack = sample->stack;
    if (member->code.kind == CODE_WORK)
        member->is_in_parallel_code = member->code.is_parallel;
    if (member->code.kind == CODE_BARRIER_SPIN && !was_spinning)
        become_early(activity, member, sample->time, 0);
    else if (member->code.kind != CODE_BARRIER_SPIN && was_spinning)
        begin_burst(activity, member, sample->time, FALSE);
}
