/*
 * A tracepoint with nothing but the thread's ids. The provider has our name, so that cvviz
 * record takes it into the same buffers as markers.
 */
/* clang-format off */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cvmarkers

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/programs/bare-tracepoints.h"

#if !defined(BARE_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BARE_TRACEPOINTS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(cvmarkers, bare, LTTNG_UST_TP_ARGS(int, pid, int, tid),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(int32_t, pid, pid)
        lttng_ust_field_integer(int32_t, tid, tid)))

#endif

#include <lttng/tracepoint-event.h>
