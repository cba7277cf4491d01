/* What a trace's environment says of the tracer that wrote it. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

typedef struct {
    gboolean is_foreign; /* cvviz did not write it */
    gboolean is_user_space;
    gint64 preempted, dead; /* as sched_switch's prev_state has them; `dead` is a mask */
    const char *machine;    /* as uname has it, or NULL; it is the trace's */
} Tracer;

Tracer tracer_of(const bt_trace *trace);

/* For a kernel and, if it is lttng-modules, its version; each is major × 1000000 + minor × 1000 +
 * patch. */
Tracer tracer_for_kernel(gint64 kernel, gint64 modules);

/* A prev_state as cvviz's own traces have it. */
gint64 tracer_task_state(const Tracer *tracer, gint64 state);
