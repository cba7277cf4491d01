#include "exclusive.h"

#include "frames.h"
#include "thresholds.h"
#include "viewer/analysis/tables/tally.h"
#include "viewer/format/units.h"

typedef struct {
    Text name;
    gint64 samples, stays, overlaps, besides, returns;
    gboolean has_moved_within; /* one process */
    gint64 entries;            /* from other work */
    Interval time;
    guint32 thread; /* of its last sample */
} Function;

struct Exclusive {
    const Timeline *timeline;
    gint64 period;
    GHashTable *functions; /* by name */
    GHashTable *stacks;    /* each one's Functions */
    Tally *visits;         /* by function and thread */
    const Sample **latest; /* by thread */
    const Sample *last;
};

Exclusive *exclusive_new(const Timeline *timeline, gint64 sample_period)
{
    Exclusive *exclusive = g_new(Exclusive, 1);
    *exclusive =
        (Exclusive){timeline,
                    sample_period,
                    g_hash_table_new_full(NULL, NULL, NULL, g_free),
                    g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                    tally_new(),
                    g_new0(const Sample *, timeline->thread_count + 1),
                    NULL};
    return exclusive;
}

void exclusive_free(Exclusive *exclusive)
{
    g_hash_table_unref(exclusive->functions);
    g_hash_table_unref(exclusive->stacks);
    tally_free(exclusive->visits);
    g_free(exclusive->latest);
    g_free(exclusive);
}

static GPtrArray *list_functions(Exclusive *exclusive, guint32 stack)
{
    GPtrArray *list = g_hash_table_lookup(exclusive->stacks, GUINT_TO_POINTER(stack));
    if (list)
        return list;
    list = g_ptr_array_new();
    g_hash_table_insert(exclusive->stacks, GUINT_TO_POINTER(stack), list);
    Path path;
    path_of(&path, exclusive->timeline, stack);
    for (int level = MAX(path.count - EXCLUSIVE_FRAMES, 0); level < path.count; level++) {
        Text name = path.frames[level]->function;
        Function *function = g_hash_table_lookup(exclusive->functions, GUINT_TO_POINTER(name));
        if (!function) {
            function = g_new(Function, 1);
            *function = (Function){.name = name};
            g_hash_table_insert(exclusive->functions, GUINT_TO_POINTER(name), function);
        }
        if (!g_ptr_array_find(list, function, NULL))
            g_ptr_array_add(list, function);
    }
    return list;
}

/*
 * A thread that has two samples in a row in a function was there when any between them was taken.
 */
void exclusive_add(Exclusive *exclusive, const Sample *sample)
{
    const Sample *before = exclusive->latest[sample->thread];
    GPtrArray *now = list_functions(exclusive, sample->stack);
    GPtrArray *earlier = before && sample->time - before->time < exclusive->period * 3 / 2
                             ? list_functions(exclusive, before->stack)
                             : NULL;
    for (guint i = 0; i < now->len; i++) {
        Function *function = now->pdata[i];
        gboolean has_moved = function->samples == 0 || function->thread != sample->thread;
        if (earlier && (earlier == now || g_ptr_array_find(earlier, function, NULL))) {
            function->stays++;
            function->overlaps += has_moved;
            function->besides += !has_moved && exclusive->last != before;
        }
        function->entries +=
            before && before->stack != sample->stack &&
            !g_ptr_array_find(list_functions(exclusive, before->stack), function, NULL);
        function->has_moved_within |= has_moved && function->samples > 0 &&
                                      exclusive->timeline->threads[function->thread].process ==
                                          exclusive->timeline->threads[sample->thread].process;
        if (has_moved)
            function->returns +=
                tally_get(exclusive->visits, (TallyKey){{function->name, sample->thread}})
                    ->count++ > 0;
        function->time =
            (Interval){function->samples++ ? function->time.from : sample->time, sample->time};
        function->thread = sample->thread;
    }
    exclusive->last = exclusive->latest[sample->thread] = sample;
}

gboolean exclusive_holds(const Exclusive *exclusive, guint32 stack)
{
    const GPtrArray *functions = g_hash_table_lookup(exclusive->stacks, GUINT_TO_POINTER(stack));
    for (guint i = 0; functions && i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        gint64 running = function->samples * exclusive->period;
        gint64 length = function->time.to - function->time.from;
        if ((function->has_moved_within || function->returns >= RETURNS) &&
            function->besides >= STAGE_WAKE_UPS &&
            reaches_percent(running, length, EXCLUSIVE_PERCENT) &&
            !reaches_percent(running, length, ONE_CORE_PERCENT) &&
            !reaches_percent(function->overlaps, function->samples, OVERLAP_PERCENT) &&
            reaches_percent(function->besides, function->samples, BESIDE_PERCENT))
            return TRUE;
    }
    return FALSE;
}

gboolean exclusive_is_solitary(const Exclusive *exclusive, guint32 stack)
{
    const GPtrArray *functions = g_hash_table_lookup(exclusive->stacks, GUINT_TO_POINTER(stack));
    for (guint i = 0; functions && i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        /* Brief visits have too few samples in a row to show what is beside them. */
        if (function->has_moved_within && function->entries >= RETURNS &&
            function->stays * 2 > function->samples &&
            function->stays * exclusive->period >= FINDING_NS &&
            !reaches_percent(function->overlaps + function->besides, function->stays,
                             BESIDE_PERCENT))
            return TRUE;
    }
    return FALSE;
}
