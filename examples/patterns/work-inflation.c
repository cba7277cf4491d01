/*
 * Each thread counts into a counter of its own, but the counters share a cache line, which the
 * cores pass back and forth. One recording shows only busy cores. The fault shows as CPU time that
 * grows with the thread count, while the work stays the same:
 *
 *     cvviz scale --threads 1,2 -- examples/patterns/work-inflation {}
 *
 * With --fixed the counters are far apart.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

/* Two lines of 64 bytes, since some processors fetch them in pairs. */
enum { EVENTS = 40000000, LINE_PAIR = 128 };

static atomic_long *counters;
static size_t spacing;

NAMED static void count_events(atomic_long *counter, int first, int step)
{
    for (int event = first; event < EVENTS; event += step)
        atomic_fetch_add_explicit(counter, event % 3, memory_order_relaxed);
}

static void *count_share(void *argument)
{
    const struct worker *worker = argument;
    count_events(&counters[worker->index * spacing], worker->index, worker->count);
    return NULL;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed] [THREADS]");
    int threads = example_count(example_cores());
    spacing = example_has("--fixed") ? LINE_PAIR / sizeof *counters : 1;
    counters = aligned_alloc(LINE_PAIR, (size_t)threads * LINE_PAIR);
    example_require(counters != NULL, "allocate the counters");
    for (int i = 0; i < threads; i++)
        atomic_init(&counters[i * spacing], 0);

    team_run("counter", threads, count_share);

    long total = 0;
    for (int i = 0; i < threads; i++)
        total += counters[i * spacing];
    printf("Counted %ld\n", total);
    free(counters);
    return 0;
}
