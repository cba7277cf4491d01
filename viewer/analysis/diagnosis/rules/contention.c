/* The pattern lock-contention. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/holders.h"

/* One lock, or several that are taken at one place. */
typedef struct {
    Account cost; /* its subject is the costliest lock */
    gint64 in_code, largest;
    GArray *locks;
} Group;

typedef struct {
    gint64 waits, waited, timeouts, hand_overs;
    guint threads;
    guint32 stack, waker_stack;
    Example longest;
    Culprit holder;
} LockFacts;

static guint32 heaviest(Tally *stacks)
{
    tally_sort(stacks);
    return stacks->entries->len > 0 ? tally_entry(stacks, 0)->key.parts[0] : 0;
}

/* Takes the Intervals in which each lock was waited for. */
static Culprit find_holder(const Diagnosis *diagnosis, GHashTable *waited)
{
    g_autoptr(Tally) deeds = tally_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, waited);
    for (void *lock, *times; g_hash_table_iter_next(&all, &lock, &times);)
        holders_add_all_deeds(diagnosis->waits, GPOINTER_TO_UINT(lock), times, deeds);
    Culprit sleepers = culprit_among(diagnosis, deeds, FALSE);
    Culprit spinners = culprit_find(diagnosis, USE_LOCK_CODE, USE_LOCK_CODE, 0);
    return spinners.wall > 2 * sleepers.wall ? spinners : sleepers;
}

static LockFacts study_locks(const Diagnosis *diagnosis, const Group *group)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) all = tally_new(), threads = tally_new(), stacks = tally_new(),
                     wakers = tally_new(), waker_stacks = tally_new();
    g_autoptr(GHashTable) waited =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < group->locks->len; i++)
        g_hash_table_insert(waited, GUINT_TO_POINTER(g_array_index(group->locks, guint32, i)),
                            g_array_new(FALSE, FALSE, sizeof(Interval)));
    LockFacts facts = {0};
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);) {
        const Segment *segment = walk.segment;
        gint64 duration = walk.time.to - walk.time.from;
        GArray *times = g_hash_table_lookup(
            waited, GUINT_TO_POINTER(lock_table_find(&diagnosis->waits->locks, segment)));
        if (!times || waits_kind(diagnosis->waits, walk.thread, walk.index) != WAIT_LOCK)
            continue;
        g_array_append_val(times, walk.time);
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
                       sum->longest,
                       find_holder(diagnosis, waited)};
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

static const Lock *lock_of(const Diagnosis *diagnosis, const Group *group)
{
    return lock_table_get(&diagnosis->waits->locks, group->cost.subject);
}

/* A thread that sleeps in a scheduler does not show where the lock is taken. */
static guint32 choose_stack(const Diagnosis *diagnosis, const Group *group, const LockFacts *facts)
{
    Signs signs = signs_read(diagnosis->timeline, facts->stack);
    const Lock *lock = lock_of(diagnosis, group);
    return !facts->stack ||
                   (!lock->object && (!signs.user->function || !(signs.acts & ACT_TAKES_LOCK)))
               ? lock->stack
               : facts->stack;
}

static void say_waits(Finding *finding, const Diagnosis *diagnosis, const Group *group,
                      const LockFacts *facts)
{
    const Timeline *timeline = diagnosis->timeline;
    const Lock *lock = lock_of(diagnosis, group);
    const WaitObject *object = &timeline->objects[lock->object];
    g_autofree char *place = frame_describe(timeline, lock_place(timeline, finding->stack));
    g_autofree char *name =
        group->locks->len > 1 ? g_strdup_printf("%u locks", group->locks->len)
        : !lock->object
            ? g_strdup("a lock")
            : g_strdup_printf("the %s %s",
                              object->kind == LOCK_LIBC ? "lock of" : lock_kind_names[object->kind],
                              timeline_name(timeline, object->name));
    if (facts->waits == 0)
        finding_say(finding, "Threads spun on %s in %s.", name, place);
    else
        finding_say(finding, "%s blocked %s on %s%s, for %s in all, mostly in %s.",
                    say_count(facts->threads, "thread"), say_count(facts->waits, "time"), name,
                    lock->is_shared ? " that processes share" : "", say_time(facts->waited), place);
}

static void say_holder(Finding *finding, const Timeline *timeline, const LockFacts *facts)
{
    const Culprit *holder = &facts->holder;
    if (holder->function->function && holder->function->origin != ORIGIN_LANGUAGE) {
        const Frame *api = frames_api(timeline, holder->stack);
        finding_say(finding, " Meanwhile its holder was in %s for %.0f%% of the time",
                    frame_name(timeline, holder->function), holder->function_percent);
        if (frame_is_named(api) || frames_place(timeline, holder->stack)->line)
            finding_say(finding, ", mostly at %s", say_place(timeline, holder->stack));
        if (frame_is_named(api))
            finding_say(finding, ", in %s", frame_name(timeline, api));
        finding_say(finding, ".");
    }
    g_autofree char *release = frame_describe(timeline, lock_place(timeline, facts->waker_stack));
    if (facts->waker_stack)
        finding_say(finding, " It is released in %s.", release);
}

static void list_involved(Finding *finding, const Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    const Selection *selection = diagnosis->selection;
    const Thread *waiter = timeline_thread(timeline, finding->example.thread);
    if (!waiter || finding->example.time.to == finding->example.time.from)
        return;
    gint64 time = (finding->example.time.from + finding->example.time.to) / 2;
    guint64 index = timeline_find_segment(timeline, waiter, time);
    guint32 lock = lock_table_find(&diagnosis->waits->locks, &timeline->segments[index]);
    guint32 holder = finding->involved[0] = holders_find(diagnosis->waits, waiter, index).thread;
    for (guint i = 0, count = holder != 0; i < selection->threads->len && count < MOST_INVOLVED;
         i++) {
        const Thread *thread = selection_thread(selection, i);
        if (thread == waiter || timeline_reference(timeline, thread) == holder ||
            time < thread->start || time >= thread->end)
            continue;
        const Segment *segment = &timeline->segments[timeline_find_segment(timeline, thread, time)];
        if (lock_table_find(&diagnosis->waits->locks, segment) == lock)
            finding->involved[count++] = timeline_reference(timeline, thread);
    }
}

static void describe_group(Findings *findings, const Group *group, gboolean is_mixed)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const Account *cost = &group->cost;
    LockFacts facts = study_locks(diagnosis, group);
    guint32 object = lock_of(diagnosis, group)->object,
            stack = choose_stack(diagnosis, group, &facts);
    g_autofree char *subject = lock_subject(timeline, object, stack);
    gboolean has_others = is_mixed || (group->locks->len > 1 && object &&
                                       !(timeline->objects[object].traits & TRAIT_UNNAMED));
    Finding *finding = findings_add(
        findings, "lock-contention", cost,
        g_strconcat(subject, has_others ? " and others" : "", NULL),
        is_mixed
            ? "No one lock dominates. Hold them for less time, or give each thread data of its own."
            : advise(&timeline->objects[object], subject));
    finding->thread = facts.longest.thread;
    finding->example = facts.longest;
    list_involved(finding, diagnosis);
    finding->stack = stack;
    finding->report = facts.waits > 0 ? "locks" : "execution";
    say_waits(finding, diagnosis, group, &facts);
    say_holder(finding, timeline, &facts);
    finding_say(finding, " That left cores idle for %s", say_time(cost->total - group->in_code));
    if (group->in_code > 0)
        finding_say(finding, ", and the lock's own code took %s more", say_time(group->in_code));
    finding_say(finding, ".");
    if (facts.timeouts * 2 > facts.waited)
        finding_say(finding,
                    " The threads take turns, though %.0f%% of the waiting ends by a timeout.",
                    percent_of(facts.timeouts, facts.waited));
    else if (facts.waits >= CONVOY_WAITS && facts.hand_overs * 2 > facts.waits &&
             group->locks->len == 1 &&
             percent_of(facts.waited, finding->time.to - finding->time.from) >= CONVOY_PERCENT)
        finding_say(finding,
                    " It is a convoy: the lock passes from waiter to waiter, and %.1f threads "
                    "queue for it on average.",
                    percent_of(facts.waited, finding->time.to - finding->time.from) / 100);
    finding_name_phase(finding, diagnosis, cost);
}

static void group_free(void *group)
{
    g_array_unref(((Group *)group)->locks);
    g_free(group);
}

/* Groups are kept in the order that they first came. */
typedef struct {
    GPtrArray *list;
    GHashTable *by_key;
} Groups;

static void groups_clear(Groups *groups)
{
    g_ptr_array_unref(groups->list);
    g_hash_table_unref(groups->by_key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static Groups groups_new(void)
{
    return (Groups){g_ptr_array_new_with_free_func(group_free), g_hash_table_new(NULL, NULL)};
}

static Group *groups_get(Groups *groups, guint32 key)
{
    Group *group = g_hash_table_lookup(groups->by_key, GUINT_TO_POINTER(key));
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){.locks = g_array_new(FALSE, FALSE, sizeof(guint32))};
        g_ptr_array_add(groups->list, group);
        g_hash_table_insert(groups->by_key, GUINT_TO_POINTER(key), group);
    }
    return group;
}

static void group_add(Group *sum, const Group *part)
{
    account_add(&sum->cost, &part->cost);
    sum->in_code += part->in_code;
    sum->cost.subject = part->largest >= sum->largest ? part->cost.subject : sum->cost.subject;
    sum->largest = MAX(sum->largest, part->largest);
    g_array_append_vals(sum->locks, part->locks->data, part->locks->len);
}

static Groups list_locks(const Ledger *ledger)
{
    Groups locks = groups_new();
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const Account *account = ledger->accounts->pdata[i];
        if ((account->use != USE_LOCK && account->use != USE_LOCK_CODE) || account->total == 0)
            continue;
        Group *lock = groups_get(&locks, account->subject);
        account_add(&lock->cost, account);
        lock->cost.subject = account->subject;
        lock->in_code += account->use == USE_LOCK_CODE ? account->total : 0;
        lock->largest = lock->cost.total;
        g_array_append_vals(g_array_set_size(lock->locks, 0), &account->subject, 1);
    }
    return locks;
}

/* Striped locks, or one for each object, cost little each, and have no name but their place. */
void find_contention(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    g_auto(Groups) locks = list_locks(&diagnosis->ledger), places = groups_new(),
                   rest = groups_new();
    for (guint i = 0; i < locks.list->len; i++) {
        const Group *group = locks.list->pdata[i];
        const Lock *lock = lock_of(diagnosis, group);
        if (lock->object && !(timeline->objects[lock->object].traits & TRAIT_UNNAMED) &&
            findings_matter(findings, group->cost.total))
            describe_group(findings, group, FALSE);
        else
            group_add(groups_get(&places, lock_place(timeline, lock->stack)->function), group);
    }
    for (guint i = 0; i < places.list->len; i++) {
        const Group *group = places.list->pdata[i];
        if (findings_matter(findings, group->cost.total))
            describe_group(findings, group, FALSE);
        else
            group_add(groups_get(&rest, 0), group);
    }
    if (findings_matter(findings, groups_get(&rest, 0)->cost.total))
        describe_group(findings, groups_get(&rest, 0), TRUE);
}
