/* The choice of a capture level: the highest that works here. */
#pragma once

#include "level.h"
#include "viewer/record/perf/perf-events.h"

typedef struct {
    Level level;
    gboolean is_for_machine; /* every process is to be recorded */
    gboolean is_privileged;  /* the helper runs as root */
    gsize buffer_size, stack_size;
    int frequency;
    guint running_threads; /* each of which needs perf events of its own */
} LevelRequest;

typedef struct {
    Level level;
    PerfEvents *kernel; /* of the first two levels; the caller frees it */
    char *notice;       /* below "full": what is missing, and how to get it; the caller frees it */
} LevelChoice;

gboolean level_choose(Helper *helper, const LevelRequest *request, LevelChoice *choice,
                      GError **error);
