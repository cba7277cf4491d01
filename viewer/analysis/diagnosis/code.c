#include "code.h"

#include "frames.h"
#include "thresholds.h"
#include "viewer/analysis/tables/tally.h"

enum { SEVERAL_THREADS = -1 };

typedef struct {
    Code code;
    guint32 path;       /* a hash of its functions, the same in every thread that runs this code */
    Text leaf, address; /* its innermost function, and innermost frame if that has no name */
} StackInfo;

typedef struct {
    gint64 work, parallel, spin;
    gboolean spins_at_barrier;
    GSList *paths; /* its entries in `thread_paths` */
} ThreadInfo;

struct Codes {
    const Selection *selection;
    GHashTable *stacks;
    GHashTable *function_threads, *path_threads; /* a thread's reference, or SEVERAL_THREADS */
    Tally *thread_paths;
    ThreadInfo *threads;
};

#define FOR_EACH_SAMPLE(sample, selection)                                                         \
    for (const Sample *(sample) = selection_next_sample(selection, NULL); (sample);                \
         (sample) = selection_next_sample(selection, sample))

static const Sample *selection_next_sample(const Selection *selection, const Sample *after)
{
    const Timeline *timeline = selection->timeline;
    const Sample *sample =
        after ? after + 1
              : timeline->samples + timeline_find_sample(timeline, selection->range.from);
    for (;
         sample < timeline->samples + timeline->sample_count && sample->time <= selection->range.to;
         sample++)
        if (selection_has_sample(selection, sample))
            return sample;
    return NULL;
}

static gboolean is_spinning(const Timeline *timeline, guint32 stack)
{
    return (timeline_frame(timeline, stack)->traits & TRAIT_SPIN) ||
           frames_have(timeline, stack, YIELD_FRAMES, TRAIT_YIELD);
}

static gboolean names_a_lock(const Timeline *timeline, guint32 stack)
{
    return frames_have(timeline, stack, SPIN_FRAMES, TRAIT_LOCK | TRAIT_MUTEX);
}

/* A function with one of libc's own locks counts as that lock's code only where it waits or wakes.
 */
static guint32 find_lock_of_code(const Timeline *timeline, guint32 stack, GHashTable *lock_users)
{
    guint32 lock = GPOINTER_TO_UINT(
        g_hash_table_lookup(lock_users, GUINT_TO_POINTER(frames_place(timeline, stack)->function)));
    const Frame *api = frames_api(timeline, stack);
    if (!lock || !api->function)
        return 0;
    if (timeline->objects[lock].kind != LOCK_LIBC)
        return api->lock_kind == LOCK_MUTEX || api->lock_kind == LOCK_RWLOCK ? lock : 0;
    gboolean is_its_function = g_str_equal(timeline_name(timeline, api->function),
                                           timeline_name(timeline, timeline->objects[lock].name));
    gboolean is_in_kernel = timeline_frame(timeline, stack)->origin == ORIGIN_NOTE;
    gboolean has_kernel_work = api->api_kind == API_ALLOCATOR || api->api_kind == API_KERNEL_WORK;
    return frames_have(timeline, stack, SPIN_FRAMES, TRAIT_LIBC_LOCK) ||
                   (is_its_function && is_in_kernel && !has_kernel_work)
               ? lock
               : 0;
}

static Code classify(const Timeline *timeline, guint32 stack, GHashTable *lock_users)
{
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        if (timeline_frame(timeline, node)->origin == ORIGIN_TRACER)
            return (Code){.kind = CODE_TRACER};
    if (timeline_frame(timeline, stack)->traits & TRAIT_PAGE_FAULT)
        return (Code){.kind = CODE_FAULT};
    if (is_spinning(timeline, stack)) {
        gboolean is_barrier = frames_have(timeline, stack, SPIN_FRAMES, TRAIT_BARRIER) ||
                              frames_have(timeline, stack, OPENMP_FRAMES, TRAIT_OPENMP);
        return (Code){.kind = is_barrier && !names_a_lock(timeline, stack) ? CODE_BARRIER_SPIN
                                                                           : CODE_SPIN};
    }
    guint32 lock = find_lock_of_code(timeline, stack, lock_users);
    return (Code){lock ? CODE_LOCK : CODE_WORK, .lock = lock};
}

/* A main thread reaches the function that other threads begin with by way of its own. */
static void describe_path(StackInfo *info, const Timeline *timeline, guint32 stack,
                          GHashTable *entries)
{
    Path path;
    path_of(&path, timeline, stack);
    if (path.count == 0)
        return;
    int first = 0;
    while (first < path.count &&
           !g_hash_table_contains(entries, GUINT_TO_POINTER(path.frames[first]->function)))
        first++;
    first = first < path.count ? first : 0;
    /* Without a symbol, the innermost frame is another for each instruction. */
    if (path.count > first + 1 && !frame_is_named(path.frames[path.count - 1]))
        info->address = path.frames[--path.count]->function;
    for (int i = first; i < MIN(path.count, first + COMPARED_LEVELS); i++)
        info->path = info->path * 1000003 + path.frames[i]->function;
    info->leaf = path.frames[path.count - 1]->function;
}

static void note_thread(GHashTable *threads, guint32 key, guint32 thread)
{
    int known = GPOINTER_TO_INT(g_hash_table_lookup(threads, GUINT_TO_POINTER(key)));
    int reference = (int)thread + 1;
    g_hash_table_insert(threads, GUINT_TO_POINTER(key),
                        GINT_TO_POINTER(known && known != reference ? SEVERAL_THREADS : reference));
}

static gboolean has_several(GHashTable *threads, guint32 key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(threads, GUINT_TO_POINTER(key))) == SEVERAL_THREADS;
}

static StackInfo *info_of(const Codes *codes, guint32 stack)
{
    return g_hash_table_lookup(codes->stacks, GUINT_TO_POINTER(stack));
}

enum { THREAD, STACK };

static GHashTable *find_entries(Codes *codes, const Tally *samples)
{
    const Timeline *timeline = codes->selection->timeline;
    GHashTable *entries = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < samples->entries->len; i++) {
        const guint32 *parts = tally_entry(samples, i)->key.parts;
        const Thread *thread = &timeline->threads[parts[THREAD]];
        Path path;
        path_of(&path, timeline, parts[STACK]);
        if (path.count > 0 && thread->pid != thread->tid)
            g_hash_table_add(entries, GUINT_TO_POINTER(path.frames[0]->function));
        for (int level = 0; level < path.count; level++)
            note_thread(codes->function_threads, path.frames[level]->function, parts[THREAD]);
    }
    return entries;
}

static void describe_stacks(Codes *codes, const Tally *samples, GHashTable *lock_users)
{
    const Timeline *timeline = codes->selection->timeline;
    g_autoptr(GHashTable) entries = find_entries(codes, samples);
    for (guint i = 0; i < samples->entries->len; i++) {
        const TallyEntry *entry = tally_entry(samples, i);
        guint32 thread = entry->key.parts[THREAD], stack = entry->key.parts[STACK];
        StackInfo *info = info_of(codes, stack);
        if (!info) {
            info = g_new0(StackInfo, 1);
            info->code = classify(timeline, stack, lock_users);
            describe_path(info, timeline, stack, entries);
            g_hash_table_insert(codes->stacks, GUINT_TO_POINTER(stack), info);
        }
        if (info->code.kind == CODE_WORK && info->path) {
            note_thread(codes->path_threads, info->path, thread);
            TallyEntry *path = tally_get(codes->thread_paths, (TallyKey){{thread, info->path}});
            if (path->total == 0)
                codes->threads[thread].paths = g_slist_prepend(codes->threads[thread].paths, path);
            path->total += entry->count;
        }
    }
}

/* Code that threads reach by different ways is parallel if it also runs beside other work. */
static void mark_parallel(Codes *codes)
{
    g_autoptr(Tally) together = tally_new();
    const Sample *last = NULL, *last_of_other = NULL;
    FOR_EACH_SAMPLE (sample, codes->selection) {
        const StackInfo *info = info_of(codes, sample->stack);
        if (info->code.kind != CODE_WORK)
            continue;
        last_of_other = last && last->thread != sample->thread ? last : last_of_other;
        last = sample;
        tally_add(together, (TallyKey){{info->path}},
                  last_of_other && sample->time - last_of_other->time < TOGETHER_NS);
    }
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, codes->stacks);
    for (StackInfo *info; g_hash_table_iter_next(&stacks, NULL, (void **)&info);) {
        const TallyEntry *entry = tally_get(together, (TallyKey){{info->path}});
        gboolean is_common = has_several(codes->function_threads, info->leaf) ||
                             has_several(codes->function_threads, info->address);
        info->code.is_parallel =
            has_several(codes->path_threads, info->path) ||
            (is_common && entry->total * 100 >= entry->count * TOGETHER_PERCENT);
    }
}

/*
 * At a barrier of no known name, a worker with less to do spins, and the busiest hardly does. At an
 * unfair lock, the busiest spins for as long as the other works.
 */
static void describe_threads(Codes *codes, const Tally *samples)
{
    const ThreadInfo *busiest = NULL;
    for (guint i = 0; i < samples->entries->len; i++) {
        const TallyEntry *entry = tally_entry(samples, i);
        ThreadInfo *thread = &codes->threads[entry->key.parts[THREAD]];
        Code code = info_of(codes, entry->key.parts[STACK])->code;
        thread->work += code.kind == CODE_WORK ? entry->count : 0;
        thread->parallel += code.kind == CODE_WORK && code.is_parallel ? entry->count : 0;
        if (code.kind == CODE_SPIN &&
            !names_a_lock(codes->selection->timeline, entry->key.parts[STACK]))
            thread->spin += entry->count;
        busiest = !busiest || thread->parallel > busiest->parallel ? thread : busiest;
    }
    for (guint32 i = 0; busiest && i < codes->selection->timeline->thread_count; i++) {
        ThreadInfo *thread = &codes->threads[i];
        thread->spins_at_barrier =
            thread->parallel * 100 >= busiest->parallel * SPINNER_LEAST_WORK_PERCENT &&
            thread->parallel * 100 < busiest->parallel * SPINNER_MOST_WORK_PERCENT &&
            thread->spin > SPINNER_SPIN_FACTOR * busiest->spin &&
            thread->work > SPINNER_WORK_FACTOR * busiest->spin && codes_is_worker(codes, i);
    }
}

Codes *codes_new(const Selection *selection, GHashTable *lock_users)
{
    Codes *codes = g_new(Codes, 1);
    *codes = (Codes){selection,
                     g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL),
                     tally_new(),
                     g_new0(ThreadInfo, selection->timeline->thread_count)};
    g_autoptr(Tally) samples = tally_new();
    FOR_EACH_SAMPLE (sample, selection)
        tally_add(samples, (TallyKey){{sample->thread, sample->stack}}, 1);
    describe_stacks(codes, samples, lock_users);
    mark_parallel(codes);
    describe_threads(codes, samples);
    return codes;
}

void codes_free(Codes *codes)
{
    g_hash_table_unref(codes->stacks);
    g_hash_table_unref(codes->function_threads);
    g_hash_table_unref(codes->path_threads);
    tally_free(codes->thread_paths);
    for (gsize i = 0; i < codes->selection->timeline->thread_count; i++)
        g_slist_free(codes->threads[i].paths);
    g_free(codes->threads);
    g_free(codes);
}

Code codes_get(const Codes *codes, const Sample *sample)
{
    Code code = info_of(codes, sample->stack)->code;
    if (code.kind == CODE_SPIN && codes->threads[sample->thread].spins_at_barrier)
        code.kind = CODE_BARRIER_SPIN;
    return code;
}

gboolean codes_is_worker(const Codes *codes, guint32 thread)
{
    const ThreadInfo *info = &codes->threads[thread];
    const Thread *record = &codes->selection->timeline->threads[thread];
    if (codes->selection->timeline->sample_count == 0)
        return record->pid != record->tid;
    return info->parallel > 0 && info->parallel * 100 >= info->work * WORKER_PERCENT;
}

gboolean codes_shares_work(const Codes *codes, guint32 thread, guint32 other)
{
    gint64 shared = 0;
    for (const GSList *link = codes->threads[thread].paths; link; link = link->next) {
        const TallyEntry *entry = link->data;
        const TallyEntry *theirs =
            tally_find(codes->thread_paths, (TallyKey){{other, entry->key.parts[1]}});
        shared += theirs ? MIN(entry->total, theirs->total * SHARED_WORK_FACTOR) : 0;
    }
    return shared * 2 > codes->threads[thread].work;
}

gboolean codes_is_common(const Codes *codes, Text function)
{
    return has_several(codes->function_threads, function);
}
