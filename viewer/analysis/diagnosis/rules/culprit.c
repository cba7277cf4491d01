#include "culprit.h"

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/format/units.h"

enum { USE, THREAD, STACK };

static int find_level(const Path *path, Text function)
{
    for (int level = 0; level < path->count; level++)
        if (path->frames[level]->function == function)
            return level;
    return -1;
}

/* Each function's weight, with that of all it calls. */
static Tally *weigh_functions(const Timeline *timeline, const Tally *stacks)
{
    Tally *functions = tally_new();
    for (guint i = 0; i < stacks->entries->len; i++) {
        Path path;
        path_of(&path, timeline, tally_entry(stacks, i)->key.parts[0]);
        for (int level = 0; level < path.count; level++)
            if (find_level(&path, path.frames[level]->function) == level)
                tally_add(functions, (TallyKey){{path.frames[level]->function}},
                          tally_entry(stacks, i)->total);
    }
    return functions;
}

/*
 * The deepest function that has most of the weight. A helper says little, so its caller is taken
 * for one that is inlined, and for one that other threads' different work uses too. A team's
 * work is common to its threads by nature.
 */
static const Frame *choose_function(const Diagnosis *diagnosis, const Path *path, Tally *functions,
                                    gint64 total, gboolean is_teams_work)
{
    int level = path->count - 1;
    while (
        level > 0 &&
        !reaches_percent(tally_get(functions, (TallyKey){{path->frames[level]->function}})->total,
                         total, DOMINANT_PERCENT))
        level--;
    int own = is_teams_work ? 0 : level;
    while (own > 0 && codes_is_common(diagnosis->codes, path->frames[own]->function))
        own--;
    level = own > 0 ? own : level;
    while (level > 1 && path->frames[level]->is_inlined)
        level--;
    return path->frames[level];
}

Culprit culprit_find(const Diagnosis *diagnosis, Use first, Use second, guint32 only)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) threads = tally_new(), stacks = tally_new();
    gint64 total = 0;
    for (guint i = 0; i < diagnosis->ledger.culprits->entries->len; i++) {
        const TallyEntry *entry = tally_entry(diagnosis->ledger.culprits, i);
        const guint32 *parts = entry->key.parts;
        if ((parts[USE] != first && parts[USE] != second) || (only && parts[THREAD] != only - 1))
            continue;
        tally_add(threads, (TallyKey){{parts[THREAD]}}, entry->total);
        tally_add(stacks, (TallyKey){{parts[STACK]}}, entry->total);
        total += entry->total;
    }
    Culprit culprit = {.function = &timeline->frames[0]};
    if (total == 0)
        return culprit;
    tally_sort(threads);
    tally_sort(stacks);
    culprit.thread = &timeline->threads[tally_entry(threads, 0)->key.parts[0]];
    culprit.thread_percent = 100.0 * (double)tally_entry(threads, 0)->total / (double)total;

    g_autoptr(Tally) functions = weigh_functions(timeline, stacks);
    Path path = {0};
    for (guint i = 0; path.count == 0 && i < stacks->entries->len; i++)
        path_of(&path, timeline, culprit.stack = tally_entry(stacks, i)->key.parts[0]);
    /* A function that only reads the clock says less than the loop that calls it. */
    if (path.count > 2 && frames_api(timeline, culprit.stack)->api_kind == API_CLOCK)
        path.count--;
    if (path.count > 0)
        culprit.function = choose_function(diagnosis, &path, functions, total,
                                           first == USE_IMBALANCE || first == USE_EXECUTION);
    culprit.function_percent =
        100.0 * (double)tally_get(functions, (TallyKey){{culprit.function->function}})->total /
        (double)total;
    return culprit;
}

char *culprit_subject(const Timeline *timeline, const Culprit *culprit)
{
    const char *thread = culprit->thread && culprit->thread->name
                             ? timeline_text(timeline, culprit->thread->name)
                             : "a thread";
    const Frame *call = frames_library_call(timeline, culprit->stack);
    const Frame *frame = call && !frame_is_named(culprit->function) ? call : culprit->function;
    return frame->function && !g_str_equal(thread, frame_name(timeline, frame))
               ? g_strconcat(thread, " in ", frame_name(timeline, frame), NULL)
               : g_strdup(thread);
}
