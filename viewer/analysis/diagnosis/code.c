#include "code.h"

#include <string.h>

#include "code-kinds.h"
#include "exclusive.h"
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
    const Waits *waits;
    GHashTable *function_threads; /* a thread's reference, or SEVERAL_THREADS */
    Tally *path_threads;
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

static void describe_stacks(Codes *codes, const Tally *samples)
{
    const Timeline *timeline = codes->selection->timeline;
    g_autoptr(GHashTable) entries = find_entries(codes, samples);
    for (guint i = 0; i < samples->entries->len; i++) {
        const TallyEntry *entry = tally_entry(samples, i);
        guint32 thread = entry->key.parts[THREAD], stack = entry->key.parts[STACK];
        StackInfo *info = info_of(codes, stack);
        if (!info) {
            info = g_new0(StackInfo, 1);
            info->code = code_classify(codes->waits, stack);
            describe_path(info, timeline, stack, entries);
            g_hash_table_insert(codes->stacks, GUINT_TO_POINTER(stack), info);
        }
        if (info->code.kind == CODE_WORK && info->path) {
            TallyEntry *path = tally_get(codes->thread_paths, (TallyKey){{thread, info->path}});
            if (path->total == 0) {
                codes->threads[thread].paths = g_slist_prepend(codes->threads[thread].paths, path);
                tally_add(codes->path_threads, (TallyKey){{info->path}}, 1);
            }
            path->total += entry->count;
        }
    }
}

/* The lock that a function of the stack takes, the innermost first; or 0. */
static guint32 find_enclosing_lock(const Codes *codes, guint32 stack)
{
    const Timeline *timeline = codes->selection->timeline;
    void *lock = NULL;
    for (; stack && !lock; stack = timeline->nodes[stack].caller)
        lock = g_hash_table_lookup(codes->waits->locks.by_user,
                                   GUINT_TO_POINTER(timeline_frame(timeline, stack)->function));
    return GPOINTER_TO_UINT(lock);
}

/* From `first` on in steps of `step`: clears `is_beside` where no other thread has just worked. */
static void require_company(const GPtrArray *work, gint64 first, int step, gint64 reach,
                            guint8 *is_beside)
{
    const Sample *last = NULL, *last_of_other = NULL;
    for (gint64 i = first; i >= 0 && i < work->len; i += step) {
        const Sample *sample = work->pdata[i];
        last_of_other = last && last->thread != sample->thread ? last : last_of_other;
        last = sample;
        is_beside[i] &= last_of_other && ABS(sample->time - last_of_other->time) < reach;
    }
}

/* For each path, its samples with other work both before and after. Work that only follows is
 * alone. */
static Tally *count_together(const Codes *codes, const GPtrArray *work)
{
    Tally *together = tally_new();
    gint64 reach = TOGETHER_PERIODS * codes->waits->sample_period;
    g_autofree guint8 *is_beside = memset(g_malloc(work->len + 1), TRUE, work->len);
    require_company(work, 0, 1, reach, is_beside);
    require_company(work, (gint64)work->len - 1, -1, reach, is_beside);
    for (guint i = 0; i < work->len; i++)
        tally_add(together,
                  (TallyKey){{info_of(codes, ((const Sample *)work->pdata[i])->stack)->path}},
                  is_beside[i]);
    return together;
}

/* Code that threads reach by different ways is parallel if it also runs beside other work. */
static void mark_parallel(Codes *codes)
{
    g_autoptr(Exclusive) exclusive =
        exclusive_new(codes->selection->timeline, codes->waits->sample_period);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    FOR_EACH_SAMPLE (sample, codes->selection) {
        if (info_of(codes, sample->stack)->code.kind != CODE_WORK)
            continue;
        exclusive_add(exclusive, sample);
        g_ptr_array_add(work, (Sample *)sample);
    }
    g_autoptr(Tally) together = count_together(codes, work);
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, codes->stacks);
    for (void *stack, *value; g_hash_table_iter_next(&stacks, &stack, &value);) {
        StackInfo *info = value;
        if (info->code.kind != CODE_WORK)
            continue;
        info->code.team = (int)tally_get(codes->path_threads, (TallyKey){{info->path}})->count;
        info->code.is_exclusive = exclusive_holds(exclusive, GPOINTER_TO_UINT(stack));
        info->code.lock =
            info->code.is_exclusive ? find_enclosing_lock(codes, GPOINTER_TO_UINT(stack)) : 0;
        const TallyEntry *entry = tally_get(together, (TallyKey){{info->path}});
        gboolean is_common = has_several(codes->function_threads, info->leaf) ||
                             has_several(codes->function_threads, info->address);
        info->code.is_parallel =
            info->code.team > 1 ||
            (is_common && entry->total * 100 >= entry->count * TOGETHER_PERCENT);
        info->code.is_parallel &= !exclusive_is_solitary(exclusive, GPOINTER_TO_UINT(stack));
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
            !code_names_a_lock(codes->selection->timeline, entry->key.parts[STACK]))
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

/* Without samples: a thread that is not its process's first, or a process that has namesakes. */
static void guess_workers(Codes *codes)
{
    const Selection *selection = codes->selection;
    g_autoptr(Tally) names = tally_new();
    for (guint i = 0; i < selection->threads->len; i++)
        if (selection_thread(selection, i)->pid == selection_thread(selection, i)->tid)
            tally_add(names, (TallyKey){{selection_thread(selection, i)->name}}, 1);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        codes->threads[thread - selection->timeline->threads].parallel =
            thread->pid != thread->tid || tally_get(names, (TallyKey){{thread->name}})->count > 1;
    }
}

Codes *codes_new(const Selection *selection, const Waits *waits)
{
    Codes *codes = g_new(Codes, 1);
    *codes = (Codes){selection,
                     g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     waits,
                     g_hash_table_new(NULL, NULL),
                     tally_new(),
                     tally_new(),
                     g_new0(ThreadInfo, selection->timeline->thread_count)};
    g_autoptr(Tally) samples = tally_new();
    FOR_EACH_SAMPLE (sample, selection)
        tally_add(samples, (TallyKey){{sample->thread, sample->stack}}, 1);
    describe_stacks(codes, samples);
    mark_parallel(codes);
    describe_threads(codes, samples);
    if (selection->timeline->sample_count == 0)
        guess_workers(codes);
    return codes;
}

void codes_free(Codes *codes)
{
    g_hash_table_unref(codes->stacks);
    g_hash_table_unref(codes->function_threads);
    tally_free(codes->path_threads);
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
    return !codes->selection->timeline->threads[thread].is_housekeeper && info->parallel > 0 &&
           info->parallel * 100 >= info->work * WORKER_PERCENT;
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
