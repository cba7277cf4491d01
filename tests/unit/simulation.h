/*
 * A random machine, and what a recorder would have seen of it. The seed decides all: the capture
 * level, launch or attach, whether events are lost, the schedule and the markers. Steps are a few
 * nanoseconds apart or none, so that equal times are common, and thread ids are few, so that they
 * get reused.
 */
#pragma once

#include "synthetic.h"

enum { SIMULATED_TIDS = 9, SIMULATED_TIME = 1500 };

typedef enum { SEES_ALL, SEES_PROCESS, SEES_SAMPLES, SIGHTS } Sight;

/* A wait is STATE_BLOCKED, and a thread that does not exist STATE_UNKNOWN. */
typedef struct {
    State state;
    int core; /* of execution; otherwise -1 */
} Truth;

typedef struct {
    guint seed;
    Sight sight;
    gboolean is_attached, has_loss;
    int cores;
    const Timeline *timeline;
    Truth truth[SIMULATED_TIDS][SIMULATED_TIME]; /* by tid, from PID on, and by time */
} Simulation;

/* Good until the next call. */
const Simulation *simulate(guint seed);
