/*
 * A team of threads with one habit, for SECONDS. Each prints what the kernel counted for it, and
 * then waits in poll() for LINGER seconds. It is built with frame pointers, which /proc does not
 * show.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cvmarkers.h>

#include "examples/patterns/example.h"

static pthread_mutex_t till_lock = PTHREAD_MUTEX_INITIALIZER;
static void (*habit)(void);
static double deadline;
static int silent_pipe[2], linger_ms;

NAMED static void count_to(int end)
{
    for (volatile int i = 0; i < end; i++)
        continue;
}

NAMED static void take_nap(void)
{
    volatile char pillow[300] = "";
    usleep(3000 + pillow[0]);
    count_to(100000);
}

NAMED static void use_till(void)
{
    pthread_mutex_lock(&till_lock);
    count_to(100000);
    pthread_mutex_unlock(&till_lock);
    count_to(10000);
}

/* The lock is held through a sleep, so the others wait for it however the cores are shared. */
NAMED static void queue_at_till(void)
{
    pthread_mutex_lock(&till_lock);
    take_nap();
    pthread_mutex_unlock(&till_lock);
}

NAMED static void toil(void)
{
    count_to(1000000);
}

static void *keep_habit(void *unused)
{
    cv_flag(NULL, "began");
    do
        habit();
    while (example_now() < deadline);

    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    char counts[128] = "", *queued;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    example_require(file && fgets(counts, sizeof counts, file), "read schedstat");
    fclose(file);
    long long executed = strtoll(counts, &queued, 10);
    printf("{\"tid\": %d, \"execution\": %lld, \"preemption\": %lld, \"switches\": %ld}\n",
           gettid(), executed, strtoll(queued, NULL, 10), usage.ru_nvcsw + usage.ru_nivcsw);

    /* A recorder that polls /proc gets the last counts only if the thread outlives them. */
    poll(&(struct pollfd){silent_pipe[0], POLLIN, 0}, 1, linger_ms);
    return unused;
}

int main(int argc, char **argv)
{
    int cores = example_cores();
    const struct {
        const char *name;
        void (*habit)(void);
        int threads;
    } teams[] = {{"sleeper", take_nap, 1},
                 {"convoy", use_till, 2 * cores},
                 {"queue", queue_at_till, 3},
                 {"crowd", toil, 6 * cores}};

    example_require(pipe(silent_pipe) == 0, "make a pipe");
    for (size_t i = 0; argc >= 3 && i < sizeof teams / sizeof *teams; i++) {
        if (strcmp(argv[1], teams[i].name) != 0)
            continue;
        habit = teams[i].habit;
        deadline = example_now() + strtod(argv[2], NULL);
        linger_ms = argc > 3 ? (int)(strtod(argv[3], NULL) * 1000) : 0;
        team_run(argv[1], teams[i].threads, keep_habit);
        return 0;
    }
    errx(2, "usage: habits sleeper|convoy|queue|crowd SECONDS [LINGER]");
}
