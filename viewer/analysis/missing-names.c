#include "missing-names.h"

#include "segment-walk.h"
#include "viewer/format/directory.h"
#include "viewer/format/units.h"

/* The lacks are named if they reach the first together. Each one that has the second is. */
enum { ALL_PERCENT = 10, EACH_PERCENT = 2, MOST_NAMED = 4 };

typedef enum { LACK_SYMBOLS, LACK_MAP, LACK_DEPTH, LACK_PAGE, LACK_RULES, LACK_CALLERS } Lack;
enum { LACK, MODULE, RUNTIME };

/* Running time where there are samples, and otherwise the time of the waits that have stacks. */
static Tally *weigh_stacks(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Tally *stacks = tally_new();
    for (gsize i = timeline_find_sample(timeline, selection->range.from);
         i < timeline->sample_count && timeline->samples[i].time <= selection->range.to; i++)
        if (timeline->samples[i].stack && selection_has_sample(selection, &timeline->samples[i]))
            tally_add(stacks, (TallyKey){{timeline->samples[i].stack}}, 1);
    for (SegmentWalk walk = {.selection = selection};
         timeline->sample_count == 0 && segment_walk_next(&walk);)
        if (walk.segment->stack)
            tally_add(stacks, (TallyKey){{walk.segment->stack}}, walk.time.to - walk.time.from);
    return stacks;
}

static Runtime find_runtime(const Timeline *timeline)
{
    Runtime found = RUNTIME_NONE;
    for (gsize i = 0; i < timeline->frame_count && found != RUNTIME_JAVA; i++)
        if (timeline->frames[i].runtime && (!found || timeline->frames[i].runtime < found))
            found = timeline->frames[i].runtime;
    return found;
}

/* The one that costs the reader most. Returns FALSE if the stack lacks nothing. */
static gboolean find_lack(const Timeline *timeline, guint32 stack, Runtime runtime, TallyKey *key)
{
    const Frame *innermost = NULL, *outermost = NULL, *last = NULL;
    gboolean has_jit = FALSE, has_map = FALSE, is_interpreted = FALSE;
    for (; stack; stack = timeline->nodes[stack].caller) {
        last = timeline_frame(timeline, stack);
        /* The function of libc that was called has its name from the call. */
        if (!innermost && last->origin != ORIGIN_NOTE && last->origin != ORIGIN_RUNTIME)
            innermost = last;
        outermost = last->origin != ORIGIN_NOTE ? last : outermost;
        has_jit |= (last->traits & TRAIT_JIT) != 0;
        has_map |= (last->traits & TRAIT_JIT) && frame_is_named(last);
        is_interpreted |= last->runtime == RUNTIME_PYTHON;
    }
    if (!has_map && (is_interpreted || has_jit))
        *key = (TallyKey){{LACK_MAP, 0, is_interpreted ? RUNTIME_PYTHON : runtime}};
    else if (outermost && (last->traits & TRAIT_STACK_CUT) &&
             !(outermost->traits & TRAIT_THREAD_ENTRY))
        *key = (TallyKey){{last->traits & TRAIT_END_OF_COPY   ? LACK_DEPTH
                           : last->traits & TRAIT_ABSENT_PAGE ? LACK_PAGE
                           : last->traits & TRAIT_NO_RULES    ? LACK_RULES
                                                              : LACK_CALLERS,
                           outermost->module, outermost->traits & TRAIT_JIT ? runtime + 1 : 0}};
    else if (innermost && !frame_is_named(innermost) && !has_map)
        *key = (TallyKey){{LACK_SYMBOLS, innermost->module}};
    else
        return FALSE;
    return TRUE;
}

static char *explain(const Timeline *timeline, const guint32 *parts, const char *share)
{
    const char *module = path_last_part(timeline_text(timeline, parts[MODULE]));
    if (parts[LACK] == LACK_SYMBOLS)
        return g_strdup_printf(
            "%s is in functions of %s without names, since it has no symbols for them. Build it "
            "with -g and do not strip it, or install its debug package, or use --debuginfod. "
            "cvviz symbolize then names this recording too.",
            share, module);
    if (parts[LACK] == LACK_MAP)
        return g_strdup_printf("%s is in %s, since the runtime wrote no map of them. %s", share,
                               parts[RUNTIME] == RUNTIME_PYTHON ? "Python functions without names"
                                                                : "JIT functions without names",
                               runtime_remedy(parts[RUNTIME]));
    if (parts[LACK] == LACK_DEPTH)
        return g_strdup_printf(
            "%s has stacks that are cut in %s, since they are deeper than their "
            "copies. Record with --sudo and --stack-size 63K, which is the most.",
            share, module);
    if (parts[LACK] == LACK_PAGE)
        return g_strdup_printf(
            "%s has stacks that are cut in %s, at a page that was not in memory, as in a large "
            "local "
            "buffer that was never written. Build it with -fno-omit-frame-pointer.",
            share, module);
    return g_strdup_printf(
        "%s has stacks that are cut in %s, since its code has neither unwinding tables nor frame "
        "pointers%s. %s",
        share, parts[RUNTIME] ? "JIT code" : module,
        parts[LACK] == LACK_CALLERS ? ", or they are deeper than --stack-size" : "",
        parts[RUNTIME] == RUNTIME_JAVA + 1 ? runtime_remedy(RUNTIME_JAVA)
        : parts[RUNTIME] ? "Have the JIT keep frame pointers, and record with --sudo."
                         : "Build it with -fasynchronous-unwind-tables.");
}

GPtrArray *missing_names_explain(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) stacks = weigh_stacks(selection), lacks = tally_new();
    Runtime runtime = find_runtime(timeline);
    gint64 all = 0, lacking = 0;
    for (guint i = 0; i < stacks->entries->len; i++) {
        const TallyEntry *stack = tally_entry(stacks, i);
        TallyKey key;
        all += stack->total;
        if (find_lack(timeline, stack->key.parts[0], runtime, &key)) {
            tally_add(lacks, key, stack->total);
            lacking += stack->total;
        }
    }
    tally_sort(lacks);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < MIN(lacks->entries->len, MOST_NAMED); i++) {
        const TallyEntry *lack = tally_entry(lacks, i);
        if (!reaches_percent(lacking, all, ALL_PERCENT) ||
            (i > 0 && !reaches_percent(lack->total, all, EACH_PERCENT)))
            break;
        g_autofree char *share =
            g_strdup_printf("%.0f%% of the %s time", 100.0 * (double)lack->total / (double)all,
                            timeline->sample_count ? "running" : "waiting");
        g_ptr_array_add(sentences, explain(timeline, lack->key.parts, share));
    }
    return sentences;
}
