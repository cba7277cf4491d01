#include "sources.h"

#include <time.h>

#define TRACEPOINT .type = PERF_TYPE_TRACEPOINT, .sample_period = 1
#define RAW_TRACEPOINT TRACEPOINT, .sample_type = PERF_SAMPLE_RAW

const Source sources[SOURCES] = {
    [SOURCE_SWITCH] = {"sched/sched_switch", RING_STATE, {RAW_TRACEPOINT, .task = 1, .comm = 1}},
    [SOURCE_WAKEUP] = {"sched/sched_wakeup", RING_STATE, {RAW_TRACEPOINT}},
    [SOURCE_WAKEUP_NEW] = {"sched/sched_wakeup_new", RING_STATE, {RAW_TRACEPOINT}},
    [SOURCE_EXEC] = {"sched/sched_process_exec", RING_STATE, {RAW_TRACEPOINT}},
    /* A switch can go missing with no loss reported. This still says when a thread got its core. */
    [SOURCE_RESUME] = {"context switches",
                       RING_STATE,
                       {.type = PERF_TYPE_SOFTWARE,
                        .config = PERF_COUNT_SW_DUMMY,
                        .inherit = 1,
                        .context_switch = 1}},
};

struct perf_event_attr source_attributes(const Source *source, uint64_t tracepoint_id,
                                         const Request *request)
{
    struct perf_event_attr attributes = source->attributes;
    attributes.size = sizeof attributes;
    if (attributes.type == PERF_TYPE_TRACEPOINT)
        attributes.config = tracepoint_id;
    attributes.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attributes.sample_id_all = 1;
    attributes.disabled = 1;
    attributes.enable_on_exec = attributes.inherit;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.watermark = 1;
    attributes.wakeup_watermark = (uint32_t)(request->ring_size[source->ring] / 4);
    return attributes;
}
