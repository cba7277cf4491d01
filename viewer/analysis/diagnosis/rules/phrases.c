#include "phrases.h"

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/format/units.h"

static const char *keep_briefly(char *text)
{
    enum { KEPT = 16 };
    static GPrivate key = G_PRIVATE_INIT((GDestroyNotify)g_ptr_array_unref);
    if (!g_private_get(&key))
        g_private_set(&key, g_ptr_array_new_with_free_func(g_free));
    GPtrArray *kept = g_private_get(&key);
    if (kept->len == KEPT)
        g_ptr_array_remove_index(kept, 0);
    g_ptr_array_add(kept, text);
    return text;
}

const char *say_time(gint64 ns)
{
    return keep_briefly(units_format_time(ns));
}

const char *say_count(gint64 count, const char *noun)
{
    return keep_briefly(
        g_strdup_printf("%" G_GINT64_FORMAT " %s%s", count, noun, count == 1 ? "" : "s"));
}

const char *say_thread(const Timeline *timeline, const Thread *thread)
{
    return keep_briefly(g_strdup_printf(
        "%s (%d)", thread->name ? timeline_text(timeline, thread->name) : "thread", thread->tid));
}

const char *say_place(const Timeline *timeline, guint32 stack)
{
    return keep_briefly(frame_describe(timeline, frames_place(timeline, stack)));
}

const Frame *lock_place(const Timeline *timeline, guint32 stack)
{
    const Frame *place = signs_read(timeline, stack).user;
    if (place->function)
        return place;
    place = frames_place(timeline, stack);
    for (; stack; stack = timeline->nodes[stack].caller)
        if (timeline_frame(timeline, stack)->acts & ACT_TAKES_LOCK)
            place = timeline_frame(timeline, stack);
    return place;
}

char *lock_subject(const Timeline *timeline, guint32 object, guint32 stack)
{
    const WaitObject *lock = &timeline->objects[object];
    if ((lock->kind == LOCK_CONDITION || !object) &&
        ((lock->traits & TRAIT_GIL) || frames_have(timeline, stack, GIL_FRAMES, TRAIT_GIL)))
        return g_strdup("GIL");
    if (object && !(lock->traits & TRAIT_UNNAMED))
        return g_strdup(timeline_name(timeline, lock->name));
    return g_strdup_printf("%s in %s", object ? lock_kind_names[lock->kind] : "lock",
                           frame_name(timeline, lock_place(timeline, stack)));
}
