#include "culprit.h"

#include <string.h>

#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/waits/holders.h"
#include "viewer/format/units.h"

enum { USE, THREAD, STACK };

static int find_level(const Path *path, Text function)
{
    for (int level = 0; level < path->count; level++)
        if (path->frames[level]->function == function)
            return level;
    return -1;
}

static Tally *gather(const Diagnosis *diagnosis, Use first, Use second, guint32 only)
{
    Tally *deeds = tally_new();
    for (guint i = 0; i < diagnosis->ledger.culprits->entries->len; i++) {
        const TallyEntry *entry = tally_entry(diagnosis->ledger.culprits, i);
        const guint32 *parts = entry->key.parts;
        if ((parts[USE] != first && parts[USE] != second) || (only && parts[THREAD] != only - 1))
            continue;
        TallyEntry *deed = tally_get(deeds, (TallyKey){{parts[THREAD], parts[STACK]}});
        deed->total += entry->total;
        deed->count += entry->count;
    }
    return deeds;
}

/* Each function's sums, with those of all it calls. Function 0 has the sums of all. */
static Tally *weigh_functions(const Timeline *timeline, const Tally *deeds)
{
    Tally *functions = tally_new();
    for (guint i = 0; i < deeds->entries->len; i++) {
        const TallyEntry *deed = tally_entry(deeds, i);
        Path path;
        path_of(&path, timeline, deed->key.parts[DEED_STACK]);
        for (int level = -1; level < path.count; level++) {
            Text function = level < 0 ? 0 : path.frames[level]->function;
            if (level >= 0 && find_level(&path, function) != level)
                continue;
            TallyEntry *sums = tally_get(functions, (TallyKey){{function}});
            sums->total += deed->total;
            sums->count += deed->count;
        }
    }
    return functions;
}

typedef struct {
    const Diagnosis *diagnosis;
    Tally *own, *all; /* by function: the culprit's, and all of the program's execution */
} Weights;

static double own_percent(const Weights *weights, const Frame *frame)
{
    return percent_of(tally_get(weights->own, (TallyKey){{frame->function}})->total,
                      tally_get(weights->own, (TallyKey){0})->total);
}

static gint64 time_elsewhere(const Weights *weights, Text function)
{
    return MAX(tally_get(weights->all, (TallyKey){{function}})->count -
                   tally_get(weights->own, (TallyKey){{function}})->count,
               0);
}

/* By how many points more of the culprit's time it has than of the program's other work. */
static double contrast(const Weights *weights, const Frame *frame)
{
    gint64 rest = time_elsewhere(weights, 0);
    double others =
        reaches_percent(rest, tally_get(weights->all, (TallyKey){0})->count, BESIDE_PERCENT)
            ? percent_of(time_elsewhere(weights, frame->function), rest)
            : 0;
    return own_percent(weights, frame) - MIN(others, 100);
}

/* The stack that goes furthest through functions with most of the weight. */
static void find_main_path(const Weights *weights, const Tally *deeds, Path *best, guint32 *stack)
{
    gint64 best_depth = -1, best_total = 0;
    best->count = 0;
    for (guint i = 0; i < deeds->entries->len; i++) {
        const TallyEntry *deed = tally_entry(deeds, i);
        Path path;
        path_of(&path, weights->diagnosis->timeline, deed->key.parts[DEED_STACK]);
        int depth = 0;
        for (int level = 0; level < path.count; level++)
            depth += own_percent(weights, path.frames[level]) >= DOMINANT_PERCENT &&
                     find_level(&path, path.frames[level]->function) == level;
        if (path.count > 0 &&
            (depth > best_depth || (depth == best_depth && deed->total > best_total))) {
            *best = path;
            *stack = deed->key.parts[DEED_STACK];
            best_depth = depth;
            best_total = deed->total;
        }
    }
}

/* The body of the innermost OpenMP region, or NULL. */
static const Frame *find_region(const Timeline *timeline, guint32 stack)
{
    const Frame *own = NULL;
    for (; stack; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        if (own && (frame->traits & TRAIT_OPENMP))
            return own;
        own = frame->origin == ORIGIN_OWN ? frame : NULL;
    }
    return NULL;
}

/*
 * Of the functions that have most of the weight, the deepest that tells this work from the rest.
 * One that is inlined or has no name is taken only if it tells more. The way by which one thread
 * comes to a team's work says nothing.
 */
static const Frame *choose_function(const Weights *weights, const Path *path,
                                    gboolean is_teams_work, const Frame *region)
{
    int first = 0;
    while (is_teams_work && first < path->count &&
           !codes_is_common(weights->diagnosis->codes, path->frames[first]->function))
        first++;
    first = first < path->count ? first : 0;
    const Frame *best = NULL;
    double best_score = 0;
    for (int level = path->count - 1; level >= first; level--) {
        const Frame *frame = path->frames[level];
        if (own_percent(weights, frame) < DOMINANT_PERCENT ||
            (level == 0 && best && frame_is_named(best) && frame != region))
            continue;
        gboolean says_less = !frame_is_named(frame) || (frame->is_inlined && level > 1);
        double score = contrast(weights, frame) + (says_less         ? -2
                                                   : frame == region ? 2
                                                                     : 0) *
                                                      CONTRAST_POINTS;
        if (!best || score > best_score + CONTRAST_POINTS) {
            best = frame;
            best_score = score;
        }
    }
    return best ? best : path->frames[first];
}

static guint32 find_hottest_stack(const Timeline *timeline, const Tally *deeds,
                                  const Frame *function)
{
    g_autoptr(Tally) within = tally_new();
    for (guint i = 0; i < deeds->entries->len; i++) {
        guint32 stack = tally_entry(deeds, i)->key.parts[DEED_STACK];
        Path path;
        path_of(&path, timeline, stack);
        if (find_level(&path, function->function) >= 0)
            tally_add(within, (TallyKey){{0, stack}}, tally_entry(deeds, i)->total);
    }
    return deeds_find_stack(timeline, within);
}

/* Whether other processes of its name have other commands, as compilers do. */
static gboolean is_one_of_many(const Selection *selection, const Thread *thread)
{
    for (guint i = 0; thread->short_command && i < selection->threads->len; i++) {
        const Thread *other = selection_thread(selection, i);
        if (other->process_name == thread->process_name && other->short_command &&
            other->short_command != thread->short_command)
            return strchr(timeline_text(selection->timeline, thread->short_command), ' ') != NULL;
    }
    return FALSE;
}

/* The latest process that, with those that it started, has most of the weight. */
static const Thread *find_common_parent(const Timeline *timeline, const Tally *threads,
                                        gint64 total)
{
    g_autoptr(Tally) processes = tally_new();
    const Thread *found = NULL;
    for (guint i = 0; i < threads->entries->len; i++) {
        const Thread *thread = &timeline->threads[tally_entry(threads, i)->key.parts[0]],
                     *child = NULL;
        for (int step = 0; thread && step < FOLLOWED_PARENTS;
             step++, child = thread, thread = timeline_thread(timeline, thread->parent)) {
            if (thread->role != ROLE_TARGET || (child && child->process == thread->process))
                continue;
            TallyEntry *process = tally_get(processes, (TallyKey){{thread->process}});
            process->total += tally_entry(threads, i)->total;
            if (thread->short_command && reaches_percent(process->total, total, DOMINANT_PERCENT) &&
                (!found || thread->start > found->start))
                found = thread;
        }
    }
    return found;
}

static const Thread *find_command(const Diagnosis *diagnosis, const Culprit *culprit,
                                  const Tally *threads, gint64 total)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) names = tally_new();
    gint64 in_brief_threads = 0;
    for (guint i = 0; i < threads->entries->len; i++) {
        const Thread *thread = &timeline->threads[tally_entry(threads, i)->key.parts[0]];
        tally_get(names, (TallyKey){{thread->process_name}});
        if ((thread->end - thread->start) * 2 < diagnosis->judged)
            in_brief_threads += tally_entry(threads, i)->total;
    }
    gboolean is_spread = culprit->thread_percent < DOMINANT_PERCENT &&
                         names->entries->len >= BUILD_COMMANDS &&
                         reaches_percent(in_brief_threads, total, DOMINANT_PERCENT);
    const Thread *parent = is_spread ? find_common_parent(timeline, threads, total) : NULL;
    if (parent)
        return parent;
    return is_one_of_many(diagnosis->selection, culprit->thread) ? culprit->thread : NULL;
}

Culprit culprit_among(const Diagnosis *diagnosis, const Tally *deeds, gboolean is_teams_work)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) threads = tally_new(),
                     execution = gather(diagnosis, USE_EXECUTION, USE_EXECUTION, 0),
                     own = weigh_functions(timeline, deeds),
                     all = weigh_functions(timeline, execution);
    Weights weights = {diagnosis, own, all};
    const TallyEntry *sums = tally_get(own, (TallyKey){0});
    Culprit culprit = {.function = &timeline->frames[0], .wall = sums->count};
    if (sums->total == 0)
        return culprit;
    for (guint i = 0; i < deeds->entries->len; i++)
        tally_add(threads, (TallyKey){{tally_entry(deeds, i)->key.parts[DEED_THREAD]}},
                  tally_entry(deeds, i)->total);
    tally_sort(threads);
    culprit.thread = &timeline->threads[tally_entry(threads, 0)->key.parts[0]];
    culprit.thread_percent = percent_of(tally_entry(threads, 0)->total, sums->total);
    culprit.command = find_command(diagnosis, &culprit, threads, sums->total);

    Path path;
    find_main_path(&weights, deeds, &path, &culprit.stack);
    /* A function that only reads the clock says less than the loop that calls it. */
    if (path.count > 2 && frames_api(timeline, culprit.stack)->api_kind == API_CLOCK)
        path.count--;
    if (path.count == 0)
        return culprit;
    culprit.function = choose_function(&weights, &path, is_teams_work,
                                       is_teams_work ? find_region(timeline, culprit.stack) : NULL);
    culprit.function_percent = own_percent(&weights, culprit.function);
    culprit.stack = find_hottest_stack(timeline, deeds, culprit.function);
    return culprit;
}

Culprit culprit_find(const Diagnosis *diagnosis, Use first, Use second, guint32 only)
{
    g_autoptr(Tally) deeds = gather(diagnosis, first, second, only);
    return culprit_among(diagnosis, deeds, first == USE_IMBALANCE || first == USE_EXECUTION);
}

static const Frame *name_work(const Timeline *timeline, const Culprit *culprit)
{
    const Frame *call = frames_library_call(timeline, culprit->stack);
    return call && !frame_is_named(culprit->function) ? call : culprit->function;
}

char *culprit_subject(const Timeline *timeline, const Culprit *culprit)
{
    if (culprit->command)
        return g_strdup(timeline_text(timeline, culprit->command->short_command));
    const char *thread = culprit->thread && culprit->thread->name
                             ? timeline_text(timeline, culprit->thread->name)
                             : "a thread";
    const Frame *frame = name_work(timeline, culprit);
    return frame->function && !g_str_equal(thread, frame_name(timeline, frame))
               ? g_strconcat(thread, " in ", frame_name(timeline, frame), NULL)
               : g_strdup(thread);
}

char *culprit_work(const Timeline *timeline, const Culprit *culprit)
{
    return culprit->function->function && !culprit->command
               ? g_strdup(frame_name(timeline, name_work(timeline, culprit)))
               : culprit_subject(timeline, culprit);
}
