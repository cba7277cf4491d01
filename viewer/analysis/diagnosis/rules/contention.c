/* The patterns lock-contention and spin-wait. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"

typedef struct {
    gint64 waits, waited, timeouts, hand_overs;
    guint threads;
    guint32 stack, waker_stack;
    Example longest;
} LockFacts;

static guint32 heaviest(Tally *stacks)
{
    tally_sort(stacks);
    return stacks->entries->len > 0 ? tally_entry(stacks, 0)->key.parts[0] : 0;
}

static LockFacts study_lock(const Diagnosis *diagnosis, guint32 object)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) all = tally_new(), threads = tally_new(), stacks = tally_new(),
                     wakers = tally_new(), waker_stacks = tally_new();
    LockFacts facts = {0};
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);) {
        const Segment *segment = walk.segment;
        gint64 duration = walk.time.to - walk.time.from;
        if (timeline->sites[segment->site].object != object)
            continue;
        tally_add_example(all, (TallyKey){0}, segment_walk_example(&walk));
        tally_add(threads, (TallyKey){{timeline_reference(timeline, walk.thread)}}, duration);
        tally_add(stacks, (TallyKey){{segment->stack}}, duration);
        tally_add(wakers, (TallyKey){{segment->other}}, 1);
        if (segment->other_stack)
            tally_add(waker_stacks, (TallyKey){{segment->other_stack}}, duration);
        facts.timeouts += segment->cause == CAUSE_TIMER ? duration : 0;
    }
    for (guint i = 0; i < wakers->entries->len; i++)
        facts.hand_overs +=
            tally_find(threads, tally_entry(wakers, i)->key) ? tally_entry(wakers, i)->count : 0;
    const TallyEntry *sum = tally_get(all, (TallyKey){0});
    return (LockFacts){sum->count,
                       sum->total,
                       facts.timeouts,
                       facts.hand_overs,
                       threads->entries->len,
                       heaviest(stacks),
                       heaviest(waker_stacks),
                       sum->longest};
}

static const char *advise(const WaitObject *lock, const char *subject)
{
    if (g_str_equal(subject, "GIL"))
        return "Python runs one thread's bytecode at a time. Use processes, move the work into "
               "code that releases the GIL, or use a free-threaded build.";
    if (g_str_equal(subject, "malloc"))
        return "Allocate less in the hot path, or use an allocator with caches for each thread.";
    if (lock->kind == LOCK_LIBC)
        return "This function of libc takes a lock for the whole process. Give each thread state "
               "of its own, with a re-entrant or unlocked form such as rand_r.";
    return "Do less while the lock is held, or take it less often: split the data so that each "
           "part has a lock, or let each thread work on a copy and merge at the end.";
}

static void describe_lock(Findings *findings, const Account *cost, gint64 in_code)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const WaitObject *lock = &timeline->objects[cost->subject];
    LockFacts facts = study_lock(diagnosis, cost->subject);
    char *subject = lock_subject(timeline, cost->subject, facts.stack);
    Finding *finding =
        findings_add(findings, "lock-contention", cost, subject, advise(lock, subject));
    finding->thread = facts.longest.thread;
    finding_say(finding, "%s blocked %s on the %s %s, for %s in all, mostly in %s.",
                say_count(facts.threads, "thread"), say_count(facts.waits, "time"),
                lock->kind == LOCK_LIBC ? "lock of" : lock_kind_names[lock->kind],
                timeline_name(timeline, lock->name), say_time(facts.waited),
                say_place(timeline, facts.stack));
    if (facts.waker_stack)
        finding_say(finding, " It is released in %s.", say_place(timeline, facts.waker_stack));
    finding_say(finding, " That left cores idle for %s", say_time(cost->total - in_code));
    if (in_code > 0)
        finding_say(finding, ", and the lock's own code took %s more", say_time(in_code));
    finding_say(finding, ".");
    if (facts.timeouts * 2 > facts.waited)
        finding_say(finding,
                    " The threads take turns, though %.0f%% of the waiting ends by a timeout.",
                    percent_of(facts.timeouts, facts.waited));
    else if (facts.waits >= CONVOY_WAITS && facts.hand_overs * 2 > facts.waits &&
             percent_of(facts.waited, finding->time.to - finding->time.from) >= CONVOY_PERCENT)
        finding_say(finding,
                    " It is a convoy: the lock passes from waiter to waiter, and %.1f threads "
                    "queue for it on average.",
                    percent_of(facts.waited, finding->time.to - finding->time.from) / 100);
    finding_name_phase(finding, diagnosis, cost);
}

/* Striped locks, or one for each object, cost little each. */
static void find_many_locks(Findings *findings, const Account *rest, guint count)
{
    const Timeline *timeline = findings->diagnosis->timeline;
    LockFacts facts = study_lock(findings->diagnosis, rest->subject);
    g_autofree char *largest = lock_subject(timeline, rest->subject, facts.stack);
    Finding *finding =
        findings_add(findings, "lock-contention", rest, g_strconcat(largest, " and others", NULL),
                     "No one lock dominates. cvviz report locks lists them all; hold them for less "
                     "time, or give each thread data of its own.");
    finding->thread = facts.longest.thread;
    finding_say(finding, "%u locks together cost %s. The costliest is waited for in %s.", count,
                say_time(rest->total), say_place(timeline, facts.stack));
    finding_name_phase(finding, findings->diagnosis, rest);
}

static void find_locks(Findings *findings)
{
    const Ledger *ledger = &findings->diagnosis->ledger;
    Account rest = {0};
    gint64 largest = 0;
    guint count = 0;
    for (guint i = 0; i < ledger->accounts->len; i++) {
        Account cost = *(const Account *)ledger->accounts->pdata[i];
        const Account *code =
            cost.use == USE_LOCK ? ledger_find(ledger, USE_LOCK_CODE, cost.subject) : NULL;
        if (cost.use != USE_LOCK)
            continue;
        if (code)
            account_add(&cost, code);
        if (findings_matter(findings, cost.total)) {
            describe_lock(findings, &cost, code ? code->total : 0);
            continue;
        }
        account_add(&rest, &cost);
        rest.subject = cost.total > largest ? cost.subject : rest.subject;
        largest = MAX(largest, cost.total);
        count++;
    }
    if (findings_matter(findings, rest.total))
        find_many_locks(findings, &rest, count);
}

static void find_spinning(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_SPIN);
    if (!findings_matter(findings, cost.total))
        return;
    Culprit culprit = culprit_find(diagnosis, USE_SPIN, USE_SPIN, 0);
    const Frame *place = frames_place(timeline, culprit.stack);
    Finding *finding = findings_add(
        findings, "spin-wait", &cost, g_strdup(frame_name(timeline, place)),
        "Block instead, on a mutex, condition or futex, perhaps after a short spin. If it is a "
        "lock, also hold it for less time: blocking alone frees the cores but adds no speed. If it "
        "is a barrier, even out the work before it.");
    finding->thread = timeline_reference(timeline, culprit.thread);
    const char *api = timeline_name(timeline, frames_api(timeline, culprit.stack)->function);
    const Frame *call = frames_library_call(timeline, culprit.stack);
    api = *api || !call ? api : frame_name(timeline, call);
    finding_say(finding, "%.0f%% of the time on the cores, %s, was spinning, mostly in %s%s at %s.",
                percent_of(cost.total, diagnosis->execution), say_time(cost.total),
                *api ? api : "a loop around a pause", *api ? ", called" : "",
                say_place(timeline, culprit.stack));
    finding_name_phase(finding, diagnosis, &cost);
}

void find_contention(Findings *findings)
{
    find_locks(findings);
    find_spinning(findings);
}
