#include "lock-table.h"

#include "turns.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/timeline/bisect.h"

enum { SEVERAL_WAITERS = -1 };

typedef struct {
    LockTable *table;
    const Timeline *timeline;
    const Cancellation *cancellation;
    gint32 *waiters;         /* by object: its one waiter as a reference, or SEVERAL_WAITERS */
    guint32 *object_locks;   /* by object */
    GHashTable *place_locks; /* by function */
    GHashTable *waker_signs; /* by stack */
    Tally *shared;           /* by process, kind and page offset: an object, as the total */
    Tally *users;            /* by stack and lock */
    Turns *turns;
} Survey;

typedef void (*WaitVisitor)(Survey *survey, const Thread *thread, guint64 index);

static void visit_waits(Survey *survey, WaitVisitor visit)
{
    const Timeline *timeline = survey->timeline;
    for (gsize i = 0; i < timeline->thread_count; i++)
        FOR_EACH_SEGMENT(index, &timeline->threads[i])
        {
            if (cancellation_is_requested(survey->cancellation))
                return;
            if (timeline->segments[index].site)
                visit(survey, &timeline->threads[i], index);
        }
}

static Lock *lock_at(const LockTable *table, guint32 lock)
{
    return &g_array_index(table->locks, Lock, lock);
}

static SiteFacts *facts_at(const LockTable *table, guint32 site)
{
    return &g_array_index(table->sites, SiteFacts, site < table->sites->len ? site : 0);
}

static guint32 resolve(const LockTable *table, guint32 lock)
{
    guint32 root = lock;
    while (lock_at(table, root)->same_as)
        root = lock_at(table, root)->same_as;
    if (root != lock)
        lock_at(table, lock)->same_as = root;
    return root;
}

static void unite(const LockTable *table, guint32 one, guint32 other)
{
    one = resolve(table, one);
    other = resolve(table, other);
    if (one && other && one != other)
        lock_at(table, other)->same_as = one;
}

static guint32 add_lock(LockTable *table, guint32 object, guint32 stack)
{
    Lock lock = {object, stack, .releases = g_array_new(FALSE, FALSE, sizeof(Release))};
    return g_array_append_val(table->locks, lock)->len - 1;
}

static guint32 lock_of_place(Survey *survey, const Frame *user, guint32 stack)
{
    void *key = GUINT_TO_POINTER(user->function);
    if (!g_hash_table_contains(survey->place_locks, key))
        g_hash_table_insert(survey->place_locks, key,
                            GUINT_TO_POINTER(add_lock(survey->table, 0, stack)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(survey->place_locks, key));
}

/* Many runtimes give each thread a futex, a condition or a descriptor to sleep on. */
static gboolean sleeps_alone(const Survey *survey, guint32 site)
{
    guint32 number = survey->timeline->sites[site].object;
    const WaitObject *object = &survey->timeline->objects[number];
    gboolean is_anonymous =
        (object->traits & TRAIT_UNNAMED) || (facts_at(survey->table, site)->signs.acts & ACT_POLLS);
    return !object->kind || (survey->waiters[number] != SEVERAL_WAITERS && is_anonymous &&
                             (object->kind == LOCK_FUTEX || object->kind == LOCK_CONDITION ||
                              object->kind == LOCK_SEMAPHORE));
}

static guint32 lock_of_site(Survey *survey, guint32 number)
{
    const WaitSite *site = &survey->timeline->sites[number];
    if (sleeps_alone(survey, number))
        return lock_of_place(survey, facts_at(survey->table, number)->signs.user, site->stack);
    if (!survey->object_locks[site->object])
        survey->object_locks[site->object] = add_lock(survey->table, site->object, site->stack);
    return survey->object_locks[site->object];
}

static void note_wait(Survey *survey, const Thread *thread, guint64 index)
{
    const Timeline *timeline = survey->timeline;
    guint32 number = timeline->segments[index].site, object = timeline->sites[number].object;
    GArray *sites = survey->table->sites;
    g_array_set_size(sites, MAX(sites->len, number + 1));
    SiteFacts *facts = facts_at(survey->table, number);
    if (!facts->is_used)
        *facts = (SiteFacts){signs_read(timeline, timeline->sites[number].stack), 0, TRUE};
    gint32 waiter = (gint32)timeline_reference(timeline, thread), *known = &survey->waiters[object];
    const WaitObject *awaited = &timeline->objects[object];
    if (!*known && awaited->kind && awaited->pid)
        tally_get(survey->shared,
                  (TallyKey){{thread->process, awaited->kind, awaited->page_offset}})
            ->total = object;
    *known = *known && *known != waiter ? SEVERAL_WAITERS : waiter;
}

static gboolean may_be_lock(const Survey *survey, guint32 number)
{
    const WaitSite *site = &survey->timeline->sites[number];
    return number && !site->is_tracers &&
           (site->state == STATE_SYNCHRONIZATION || site->state == STATE_IO) &&
           site->api_kind != API_JOIN && site->api_kind != API_CHILD_WAIT &&
           survey->timeline->objects[site->object].kind != LOCK_BARRIER;
}

static gboolean is_lock_by_name(const Survey *survey, guint32 number)
{
    const Timeline *timeline = survey->timeline;
    const WaitSite *site = &timeline->sites[number];
    const WaitObject *object = &timeline->objects[site->object];
    guint32 acts = facts_at(survey->table, number)->signs.acts;
    if (object->kind == LOCK_MUTEX || object->kind == LOCK_RWLOCK || object->kind == LOCK_LIBC ||
        object->kind == LOCK_FILE || object->kind == LOCK_ONCE)
        return TRUE;
    if (acts & (ACT_PASSES_WORK | ACT_TAKES_LOCK))
        return !(acts & ACT_PASSES_WORK);
    if (object->kind == LOCK_CONDITION)
        return (object->traits & TRAIT_GIL) != 0;
    return object->kind == LOCK_FUTEX &&
           frames_have(timeline, site->stack, LOCK_FRAMES, TRAIT_MUTEX) &&
           !frames_have(timeline, site->stack, LOCK_FRAMES, TRAIT_CONDITION);
}

/* Where threads might take turns: an object, or else the stack in which each sleeps on its own. */
static guint32 find_spot(const Segment *segment, const void *data)
{
    const Survey *survey = data;
    const Timeline *timeline = survey->timeline;
    const WaitSite *site = &timeline->sites[segment->site];
    const SiteFacts *facts = facts_at(survey->table, segment->site);
    LockKind kind = timeline->objects[site->object].kind;
    /* Without wakers, a pool that is half idle would look the same. */
    if (!kind || facts->lock || !may_be_lock(survey, segment->site) ||
        (facts->signs.acts & (ACT_PASSES_WORK | ACT_POLLS | ACT_AWAITS_COLLECTOR)) ||
        (facts->signs.traits & TRAIT_PARALLEL_RUNTIME) ||
        (timeline_estimates(timeline) &&
         (kind == LOCK_CONDITION || sleeps_alone(survey, segment->site))))
        return 0;
    return sleeps_alone(survey, segment->site) ? site->stack * 2 : site->object * 2 + 1;
}

static void weigh_turn(Survey *survey, const Thread *thread, guint64 index)
{
    if (!thread->is_housekeeper && find_spot(&survey->timeline->segments[index], survey))
        turns_add(survey->turns, thread, index);
}

static void find_locks_of_sites(Survey *survey)
{
    LockTable *table = survey->table;
    for (guint32 site = 1; site < table->sites->len; site++)
        if (facts_at(table, site)->is_used && may_be_lock(survey, site) &&
            is_lock_by_name(survey, site))
            facts_at(table, site)->lock = lock_of_site(survey, site);
    g_autoptr(Turns) turns = survey->turns = turns_new(survey->timeline, find_spot, survey);
    visit_waits(survey, weigh_turn);
    for (guint32 site = 1; site < table->sites->len; site++) {
        SiteFacts *facts = facts_at(table, site);
        if (facts->is_used && !facts->lock && may_be_lock(survey, site) &&
            (survey->object_locks[survey->timeline->sites[site].object] ||
             turns_are_taken(turns, find_spot(&(Segment){.site = site}, survey))))
            facts->lock = lock_of_site(survey, site);
    }
}

static const Signs *find_waker_signs(Survey *survey, guint32 stack)
{
    Signs *signs = g_hash_table_lookup(survey->waker_signs, GUINT_TO_POINTER(stack));
    if (!signs) {
        signs = g_new(Signs, 1);
        *signs = signs_read(survey->timeline, stack);
        g_hash_table_insert(survey->waker_signs, GUINT_TO_POINTER(stack), signs);
    }
    return signs;
}

/* A lock in shared memory has an object in each process, at the same offset in its page. */
static void join_processes(Survey *survey, guint32 lock, const Thread *waker)
{
    const WaitObject *own = &survey->timeline->objects[lock_at(survey->table, lock)->object];
    const TallyEntry *theirs =
        tally_find(survey->shared, (TallyKey){{waker->process, own->kind, own->page_offset}});
    lock_at(survey->table, lock)->is_shared = TRUE;
    if (theirs && own->pid)
        unite(survey->table, lock, survey->object_locks[theirs->total]);
}

/* A Go thread sleeps in the scheduler whatever its goroutine waits for, so only its waker tells. */
static gboolean heeds_waker(const Signs *waiter)
{
    return !(waiter->acts & ACT_PASSES_WORK) || (waiter->acts & ACT_POLLS);
}

static void note_waker(Survey *survey, const Thread *thread, guint64 index)
{
    LockTable *table = survey->table;
    const Segment *segment = &survey->timeline->segments[index];
    const Thread *waker = wait_waker(survey->timeline, segment);
    if (!waker || !may_be_lock(survey, segment->site))
        return;
    const SiteFacts *facts = facts_at(table, segment->site);
    const Signs *signs = find_waker_signs(survey, segment->other_stack);
    gboolean releases = (signs->acts & ACT_RELEASES_LOCK) && !(signs->acts & ACT_PASSES_WORK);
    if (facts->lock && waker->process != thread->process)
        join_processes(survey, facts->lock, waker);
    if (facts->lock && !lock_at(table, facts->lock)->object && facts->signs.user->function &&
        frame_is_named(signs->user))
        unite(table, facts->lock, lock_of_place(survey, signs->user, segment->other_stack));
    if (facts->lock || !releases || !heeds_waker(&facts->signs))
        return;
    guint32 lock = sleeps_alone(survey, segment->site)
                       ? lock_of_place(survey, signs->user, segment->other_stack)
                       : lock_of_site(survey, segment->site);
    g_hash_table_insert(table->by_waker, GUINT_TO_POINTER(segment->other_stack),
                        GUINT_TO_POINTER(lock));
}

static void note_samples(Survey *survey)
{
    const Timeline *timeline = survey->timeline;
    GHashTable *by_sample = survey->table->by_sample;
    for (gsize i = 0; i < timeline->sample_count; i++) {
        void *stack = GUINT_TO_POINTER(timeline->samples[i].stack);
        if (cancellation_is_requested(survey->cancellation))
            return;
        if (g_hash_table_contains(by_sample, stack))
            continue;
        Signs signs = signs_read(timeline, timeline->samples[i].stack);
        guint32 lock = signs.acts & ACT_TAKES_LOCK
                           ? lock_of_place(survey, signs.user, timeline->samples[i].stack)
                           : 0;
        g_hash_table_insert(by_sample, stack, GUINT_TO_POINTER(lock));
    }
}

static void resolve_values(const LockTable *table, GHashTable *locks)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, locks);
    for (void *lock; g_hash_table_iter_next(&all, NULL, &lock);)
        g_hash_table_iter_replace(&all, GUINT_TO_POINTER(resolve(table, GPOINTER_TO_UINT(lock))));
}

/* Code that a JVM interprets has no name. Where there is just one other place, it is that. */
static void adopt_nameless_place(Survey *survey)
{
    guint32 nameless = GPOINTER_TO_UINT(g_hash_table_lookup(survey->place_locks, NULL)), only = 0;
    for (guint32 site = 1; nameless && site < survey->table->sites->len; site++) {
        guint32 lock = resolve(survey->table, facts_at(survey->table, site)->lock);
        if (!lock || lock == nameless || lock_at(survey->table, lock)->object)
            continue;
        if (only && only != lock)
            return;
        only = lock;
    }
    unite(survey->table, only, nameless);
}

static void resolve_all(const LockTable *table)
{
    for (guint32 lock = 1; lock < table->locks->len; lock++)
        lock_at(table, resolve(table, lock))->is_shared |= lock_at(table, lock)->is_shared;
    for (guint32 site = 1; site < table->sites->len; site++)
        facts_at(table, site)->lock = resolve(table, facts_at(table, site)->lock);
    resolve_values(table, table->by_waker);
    resolve_values(table, table->by_sample);
}

static void note_release(Survey *survey, const Thread *thread, guint64 index)
{
    const Timeline *timeline = survey->timeline;
    const Segment *segment = &timeline->segments[index];
    guint32 lock = lock_table_find(survey->table, segment);
    if (!lock)
        return;
    tally_add(survey->users, (TallyKey){{segment->stack, lock}}, 1);
    tally_add(survey->users, (TallyKey){{segment->other_stack, lock}}, 1);
    Release release = {timeline_segment_time(timeline, thread, index).to, segment->other,
                       segment->other_stack};
    if (wait_waker(timeline, segment) || segment->cause == CAUSE_HELD)
        g_array_append_val(lock_at(survey->table, lock)->releases, release);
}

static int compare_releases(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Release *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static void find_users(const Survey *survey)
{
    tally_sort(survey->users);
    for (guint i = survey->users->entries->len; i-- > 0;) {
        const TallyEntry *entry = tally_entry(survey->users, i);
        Text function = frames_place(survey->timeline, entry->key.parts[0])->function;
        if (function && entry->count >= LOCK_CODE_WAITS)
            g_hash_table_insert(survey->table->by_user, GUINT_TO_POINTER(function),
                                GUINT_TO_POINTER(entry->key.parts[1]));
    }
}

void lock_table_init(LockTable *table, const Timeline *timeline, const Cancellation *cancellation)
{
    *table = (LockTable){timeline,
                         g_array_new(FALSE, FALSE, sizeof(Lock)),
                         g_array_new(FALSE, TRUE, sizeof(SiteFacts)),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL)};
    add_lock(table, 0, 0);
    g_array_append_vals(table->sites, &(SiteFacts){.signs.user = timeline->frames}, 1);
    g_autofree gint32 *waiters = g_new0(gint32, timeline->object_count + 1);
    g_autofree guint32 *object_locks = g_new0(guint32, timeline->object_count + 1);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL),
                          signs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Tally) shared = tally_new(), users = tally_new();
    Survey survey = {table,  timeline, cancellation, waiters, object_locks,
                     places, signs,    shared,       users,   NULL};
    visit_waits(&survey, note_wait);
    find_locks_of_sites(&survey);
    visit_waits(&survey, note_waker);
    note_samples(&survey);
    adopt_nameless_place(&survey);
    resolve_all(table);
    visit_waits(&survey, note_release);
    for (guint32 lock = 1; lock < table->locks->len; lock++)
        cancellation_sort(cancellation, lock_at(table, lock)->releases, compare_releases, NULL);
    find_users(&survey);
}

void lock_table_clear(LockTable *table)
{
    for (guint32 lock = 0; lock < table->locks->len; lock++)
        g_array_unref(lock_at(table, lock)->releases);
    g_array_unref(table->locks);
    g_array_unref(table->sites);
    g_hash_table_unref(table->by_waker);
    g_hash_table_unref(table->by_sample);
    g_hash_table_unref(table->by_user);
}

guint32 lock_table_find(const LockTable *table, const Segment *segment)
{
    const SiteFacts *facts = facts_at(table, segment->site);
    if (facts->lock || !segment->site || !segment->other_stack || !heeds_waker(&facts->signs))
        return facts->lock;
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(table->by_waker, GUINT_TO_POINTER(segment->other_stack)));
}

const Signs *lock_table_signs(const LockTable *table, const Segment *segment)
{
    return &facts_at(table, segment->site)->signs;
}

guint lock_find_release(const Lock *lock, gint64 time)
{
    static _Thread_local guint hint;
    guint low = 0, high = lock->releases->len;
    BISECT_NEAR(low, high, middle, g_array_index(lock->releases, Release, middle).time < time,
                hint);
    return low;
}
