/* A thread that is stopped from outside waits for nothing of its own, whatever call it was in. */
#pragma once

#include <glib.h>
#include <string.h>

/* In place of a system call. */
#define CALL_STOPPED_BY "stopped by "
#define CALL_STOPPED_BY_SIGNAL CALL_STOPPED_BY "signal"
#define CALL_STOPPED_BY_DEBUGGER CALL_STOPPED_BY "debugger"
#define CALL_STOPPED_BY_FREEZER CALL_STOPPED_BY "freezer"

/* Values of sched_switch's prev_state, which every kernel has. */
enum { TASK_STATE_STOPPED = 4, TASK_STATE_TRACED = 8 };

static inline gboolean call_is_stop(const char *call)
{
    return strncmp(call, CALL_STOPPED_BY, strlen(CALL_STOPPED_BY)) == 0;
}

/*
 * The CALL_STOPPED_BY name for a thread that called the scheduler from this kernel function, or
 * NULL if the function is no stop.
 */
const char *stop_in_function(const char *function);
