#include "code-kinds.h"

#include "frames.h"
#include "thresholds.h"

static gboolean is_spinning(const Timeline *timeline, guint32 stack)
{
    return (timeline_frame(timeline, stack)->traits & TRAIT_SPIN) ||
           frames_have(timeline, stack, YIELD_FRAMES, TRAIT_YIELD);
}

gboolean code_names_a_lock(const Timeline *timeline, guint32 stack)
{
    return frames_have(timeline, stack, SPIN_FRAMES, TRAIT_LOCK | TRAIT_MUTEX);
}

static guint32 look_up(GHashTable *locks, guint32 key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(locks, GUINT_TO_POINTER(key)));
}

/*
 * A function with one of libc's own locks counts as that lock's code only where it waits or wakes.
 */
static gboolean is_code_of(const Timeline *timeline, guint32 stack, const WaitObject *lock)
{
    const Frame *api = frames_api(timeline, stack);
    if (!api->function || lock->kind != LOCK_LIBC)
        return api->lock_kind == LOCK_MUTEX || api->lock_kind == LOCK_RWLOCK;
    gboolean is_its_function =
        g_str_equal(timeline_text(timeline, api->function), timeline_text(timeline, lock->name));
    gboolean is_in_kernel = timeline_frame(timeline, stack)->origin == ORIGIN_NOTE;
    gboolean has_kernel_work = api->api_kind == API_ALLOCATOR || api->api_kind == API_KERNEL_WORK;
    return frames_have(timeline, stack, SPIN_FRAMES, TRAIT_LIBC_LOCK) ||
           (is_its_function && is_in_kernel && !has_kernel_work);
}

/* The innermost frame that is neither libc's nor a remark. */
static const Frame *find_caller_of_libc(const Timeline *timeline, guint32 stack)
{
    while (stack && (timeline_frame(timeline, stack)->origin == ORIGIN_RUNTIME ||
                     timeline_frame(timeline, stack)->origin == ORIGIN_NOTE))
        stack = timeline->nodes[stack].caller;
    return timeline_frame(timeline, stack);
}

/* A runtime's lock spins for a while before it sleeps. Both are the cost of that lock. */
static guint32 find_lock(const Waits *waits, guint32 stack, const Signs *signs)
{
    const Timeline *timeline = &waits->timeline;
    guint32 usual = look_up(waits->locks.by_user, frames_place(timeline, stack)->function);
    guint32 taken = look_up(waits->locks.by_sample, stack);
    gboolean is_own = find_caller_of_libc(timeline, stack)->origin == ORIGIN_OWN;
    gboolean spins = is_spinning(timeline, stack);
    if (taken && (spins || !is_own))
        return usual ? usual : taken;
    if (usual && !is_own && (signs->traits & TRAIT_MUTEX))
        return usual;
    return usual && !spins &&
                   is_code_of(timeline, stack,
                              &timeline->objects[lock_table_get(&waits->locks, usual)->object])
               ? usual
               : 0;
}

/* Whether a runtime waits for the rest of a team, or looks for work. Copying a message is work. */
static gboolean polls(const Timeline *timeline, guint32 stack, const Signs *signs)
{
    const Frame *caller = find_caller_of_libc(timeline, stack);
    const Frame *api = frames_api(timeline, stack);
    gboolean spins = is_spinning(timeline, stack);
    if (caller->origin == ORIGIN_OWN || (signs->acts & ACT_HANDS_OUT) ||
        (api->function && !spins && api->api_kind != API_CLOCK && api->api_kind != API_EPOLL &&
         api->api_kind != API_PEER))
        return FALSE;
    return (signs->acts & ACT_POLLS) || (caller->traits & TRAIT_OPENMP) ||
           (spins && ((caller->traits & TRAIT_PARALLEL_RUNTIME) || (caller->acts & ACT_HAS_POOL)));
}

Code code_classify(const Waits *waits, guint32 stack)
{
    const Timeline *timeline = &waits->timeline;
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        if (timeline_frame(timeline, node)->origin == ORIGIN_TRACER)
            return (Code){.kind = CODE_TRACER};
    if (timeline_frame(timeline, stack)->traits & TRAIT_PAGE_FAULT)
        return (Code){.kind = CODE_FAULT};
    if (frames_api(timeline, stack)->api_kind == API_SYNC)
        return (Code){.kind = CODE_SYNC};
    Signs signs = signs_read(timeline, stack);
    guint32 lock = find_lock(waits, stack, &signs);
    if (lock)
        return (Code){CODE_LOCK, .lock = lock};
    gboolean is_for_lock = code_names_a_lock(timeline, stack);
    if (!is_for_lock && polls(timeline, stack, &signs))
        return (Code){.kind = CODE_BARRIER_SPIN};
    if (!is_spinning(timeline, stack))
        return (Code){CODE_WORK, .is_waiting = frames_api(timeline, stack)->lock_kind != LOCK_NONE};
    gboolean is_barrier = frames_have(timeline, stack, SPIN_FRAMES, TRAIT_BARRIER) ||
                          frames_have(timeline, stack, OPENMP_FRAMES, TRAIT_OPENMP);
    return (Code){.kind = is_barrier && !is_for_lock ? CODE_BARRIER_SPIN : CODE_SPIN};
}
