/* The perf events of the capture levels "full" and "process". */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "protocol.h"

typedef struct {
    const char *name; /* of a tracepoint, as "system/name" */
    unsigned scopes;  /* a bit for each Scope that has it */
    BufferKind buffer;
    struct perf_event_attr attributes; /* with `inherit`, it follows only the program's tasks */
    const char *filter;
    bool is_optional; /* some kernels are built without it */
} Source;

extern const Source sources[SOURCES];

bool source_is_wanted(const Source *source, const EventPlan *plan);
struct perf_event_attr source_attributes(const Source *source, uint64_t tracepoint_id,
                                         const EventPlan *plan);
