/* LLVM's and Intel's runtimes tell a tool of each construct, through OMPT. */
#include <omp-tools.h>

#include "openmp.h"

enum { MOST_LEVELS = 16 };

/* A region that this thread began, and its share in a region. Both nest. */
struct region {
    cv_span span;
    const void *call;
};

struct share {
    struct place *place;
    cv_span span, barrier;
    bool is_primary;
};

static _Thread_local struct {
    struct region regions[MOST_LEVELS + 1];
    struct share shares[MOST_LEVELS + 1];
    unsigned region_count, share_count;
} own;

/* The first entry of each stands for none, and for all that are too deep. */
static struct region *current_region(void)
{
    return &own.regions[own.region_count <= MOST_LEVELS ? own.region_count : 0];
}

static struct share *current_share(void)
{
    return &own.shares[own.share_count <= MOST_LEVELS ? own.share_count : 0];
}

static void leave(cv_span *span)
{
    cv_span_leave(*span);
    *span = (cv_span){0};
}

static void begin_region(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                         unsigned threads, int flags, const void *call)
{
    (void)task, (void)frame, (void)threads;
    bool has_span = ++own.region_count <= MOST_LEVELS && !(flags & ompt_parallel_league);
    region->ptr = has_span ? openmp_find_call(call, current_share()->place) : NULL;
    *current_region() = (struct region){openmp_enter(region->ptr, OPENMP_REGION), call};
}

static void end_region(ompt_data_t *region, ompt_data_t *task, int flags, const void *call)
{
    (void)region, (void)task, (void)flags, (void)call;
    leave(&current_region()->span);
    own.region_count -= own.region_count > 0;
}

static void note_share(ompt_scope_endpoint_t end, ompt_data_t *region, ompt_data_t *task,
                       unsigned threads, unsigned index, int flags)
{
    (void)task, (void)threads;
    if (flags & ompt_task_initial)
        return;
    if (end == ompt_scope_begin) {
        struct place *place = ++own.share_count <= MOST_LEVELS ? region->ptr : NULL;
        *current_share() =
            (struct share){place, openmp_enter(place, OPENMP_SHARE), {0}, index == 0};
    } else {
        leave(&current_share()->span);
        own.share_count -= own.share_count > 0;
    }
}

/*
 * Older runtimes give the barrier that closes a region the same kind as a loop's. It has the
 * region's own call, or on a worker none. A worker hears of its end only with the next region.
 */
static void note_barrier(ompt_sync_region_t kind, ompt_scope_endpoint_t end, ompt_data_t *region,
                         ompt_data_t *task, const void *call)
{
    (void)region, (void)task;
    struct share *share = current_share();
    if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup ||
        kind == ompt_sync_region_reduction)
        return;
    if (end != ompt_scope_begin) {
        leave(&share->barrier);
    } else if (kind != ompt_sync_region_barrier_explicit &&
               kind != ompt_sync_region_barrier_implementation &&
               call == (share->is_primary ? current_region()->call : NULL)) {
        leave(&share->span);
        share->barrier = openmp_enter(share->is_primary ? share->place : NULL, OPENMP_BARRIER);
    } else if (share->place) {
        share->barrier = openmp_enter(openmp_find_call(call, share->place), OPENMP_BARRIER);
    }
}

static void await_mutex(ompt_mutex_t kind, unsigned hint, unsigned method, ompt_wait_id_t id,
                        const void *call)
{
    (void)hint, (void)method, (void)id;
    if (kind == ompt_mutex_critical)
        openmp_await_critical(openmp_find_call(call, current_share()->place));
}

static void take_mutex(ompt_mutex_t kind, ompt_wait_id_t id, const void *call)
{
    (void)id, (void)call;
    if (kind == ompt_mutex_critical)
        openmp_enter_critical();
}

static void release_mutex(ompt_mutex_t kind, ompt_wait_id_t id, const void *call)
{
    (void)id, (void)call;
    if (kind == ompt_mutex_critical)
        openmp_leave_critical();
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    if (!set)
        return 0;
    openmp_start((const void *)look_up);
    set(ompt_callback_parallel_begin, (ompt_callback_t)begin_region);
    set(ompt_callback_parallel_end, (ompt_callback_t)end_region);
    set(ompt_callback_implicit_task, (ompt_callback_t)note_share);
    set(ompt_callback_sync_region, (ompt_callback_t)note_barrier);
    set(ompt_callback_mutex_acquire, (ompt_callback_t)await_mutex);
    set(ompt_callback_mutex_acquired, (ompt_callback_t)take_mutex);
    set(ompt_callback_mutex_released, (ompt_callback_t)release_mutex);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

ADAPTER_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}
