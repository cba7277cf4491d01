/*
 * A team of threads with one habit, for SECONDS. Each prints what the kernel counted for it. It is
 * built with frame pointers, which /proc does not give away.
 */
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

NAMED static void toil(void)
{
    count_to(1000000);
}

static void *keep_habit(void *unused)
{
    double began = example_now();
    cv_flag(NULL, "began");
    while (example_now() < deadline)
        habit();

    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    char counts[128] = "", *queued;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    example_require(file && fgets(counts, sizeof counts, file), "read schedstat");
    fclose(file);
    long long executed = strtoll(counts, &queued, 10);
    printf("{\"tid\": %d, \"life\": %.0f, \"execution\": %lld, \"preemption\": %lld, "
           "\"switches\": %ld}\n",
           gettid(), (example_now() - began) * 1e9, executed, strtoll(queued, NULL, 10),
           usage.ru_nvcsw + usage.ru_nivcsw);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: habits sleeper|convoy|crowd SECONDS");
    int cores = example_cores();
    habit = strcmp(argv[1], "sleeper") == 0  ? take_nap
            : strcmp(argv[1], "convoy") == 0 ? use_till
                                             : toil;
    deadline = example_now() + strtod(argv[2], NULL);
    team_run(argv[1], habit == take_nap ? 1 : cores * (habit == toil ? 6 : 2), keep_habit);
    return 0;
}
