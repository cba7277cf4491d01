/* bare-tracepoints THREADS COUNT: the least that a span could cost through LTTng-UST. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/programs/bare-tracepoints.h"

#include <unistd.h>

#include "loop.h"

static void pairs(long count)
{
    int pid = getpid(), tid = gettid();
    for (long i = 0; i < count; i++) {
        lttng_ust_tracepoint(cvmarkers, bare, pid, tid);
        LOOP_BODY();
        lttng_ust_tracepoint(cvmarkers, bare, pid, tid);
    }
}

int main(int argc, char **argv)
{
    if (lttng_ust_tracepoint_enabled(cvmarkers, bare))
        return loop_main(argc, argv, pairs);
    fputs("no session takes the tracepoint\n", stderr);
    return 1;
}
