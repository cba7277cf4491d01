/*
 * Times a loop on several threads at once, for us and for each peer. It prints the threads' CPU
 * time for one iteration in nanoseconds, and the seconds that the run took. This is C and C++.
 */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LOOP_MOST_THREADS = 64, LOOP_STEP = 50000 };

struct loop {
    void (*run)(long count);
    long count, pace; /* for each thread: iterations, and iterations a second or 0 */
    double start;
};

struct loop_thread {
    const struct loop *loop;
    pthread_t id;
    double cpu;
};

static inline double loop_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void loop_sleep_until(double time)
{
    struct timespec until = {(time_t)time, (long)((time - (double)(time_t)time) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static inline void *loop_work(void *argument)
{
    struct loop_thread *thread = (struct loop_thread *)argument;
    const struct loop *loop = thread->loop;
    double before = loop_seconds(CLOCK_THREAD_CPUTIME_ID);
    for (long done = 0; done < loop->count; done += LOOP_STEP) {
        if (loop->pace)
            loop_sleep_until(loop->start + (double)done / (double)loop->pace);
        loop->run(loop->count - done < LOOP_STEP ? loop->count - done : (long)LOOP_STEP);
    }
    thread->cpu = loop_seconds(CLOCK_THREAD_CPUTIME_ID) - before;
    return NULL;
}

/* The arguments after the first are THREADS COUNT [PACE]. Returns the exit status. */
static inline int loop_main(int argc, char **argv, void (*run)(long count))
{
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > LOOP_MOST_THREADS) {
        fprintf(stderr, "expected THREADS COUNT [PACE], with 1 to %d threads\n", LOOP_MOST_THREADS);
        return 2;
    }
    struct loop loop = {run, strtol(argv[2], NULL, 10), argc > 3 ? strtol(argv[3], NULL, 10) : 0,
                        loop_seconds(CLOCK_MONOTONIC)};
    struct loop_thread threads[LOOP_MOST_THREADS];
    for (long i = 0; i < count; i++) {
        threads[i].loop = &loop;
        if (pthread_create(&threads[i].id, NULL, loop_work, &threads[i]) != 0)
            abort();
    }
    double cpu = 0;
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i].id, NULL);
        cpu += threads[i].cpu;
    }
    printf("%.3f %.6f\n", cpu * 1e9 / (double)(count * loop.count),
           loop_seconds(CLOCK_MONOTONIC) - loop.start);
    return fflush(stdout) != 0;
}

/* Stands for the work inside a span: the compiler may neither drop it nor move a load across it. */
#define LOOP_BODY() __asm__ volatile("" ::: "memory")
