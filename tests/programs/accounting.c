/*
 * Threads that spin, sleep and play ping-pong. Each ends with a flag "done", and prints what the
 * kernel had counted for it at that flag. The argument is the number of ping-pong rounds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <cvmarkers.h>

static int pipes[2][2];
static long rounds;

static long long cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long run_delay(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return second ? strtoll(second, NULL, 10) : -1;
}

/* Tries again until no switch falls between the flag and the readings. */
static void report(const char *name)
{
    struct rusage before, after;
    long long cpu, delay;
    do {
        getrusage(RUSAGE_THREAD, &before);
        delay = run_delay();
        cpu = cpu_time();
        cv_flag(NULL, "done");
        getrusage(RUSAGE_THREAD, &after);
    } while (before.ru_nvcsw + before.ru_nivcsw != after.ru_nvcsw + after.ru_nivcsw);
    printf("{\"name\": \"%s\", \"tid\": %d, \"cpu_ns\": %lld, \"delay_ns\": %lld, "
           "\"voluntary\": %ld, \"involuntary\": %ld}\n",
           name, gettid(), cpu, delay, after.ru_nvcsw, after.ru_nivcsw);
}

static void spin(void)
{
    for (long long step = 1; step <= 150; step++) {
        CV_SPAN_SCOPE(NULL, "step");
        for (volatile long sum = 0; cpu_time() < step * 1000000;)
            for (int i = 0; i < 10000; i++)
                sum += i;
    }
}

static void doze(void)
{
    for (int i = 0; i < 100; i++) {
        CV_SPAN_SCOPE(NULL, "nap");
        usleep(1000);
    }
}

static void play(int side)
{
    char ball = 0;
    for (long i = 0; i < rounds; i++) {
        if ((side == 0 && write(pipes[1][1], &ball, 1) != 1) ||
            read(pipes[side][0], &ball, 1) != 1 || (side == 1 && write(pipes[0][1], &ball, 1) != 1))
            exit(1);
        if (i < 1000)
            cv_flag(NULL, "hit");
    }
}

static void *run(void *argument)
{
    const char *name = argument;
    prctl(PR_SET_NAME, name);
    if (name[0] == 's')
        spin();
    else if (name[0] == 'd')
        doze();
    else
        play(name[1] == 'o');
    report(name);
    return NULL;
}

int main(int argc, char **argv)
{
    static char *names[] = {"spin0", "spin1", "spin2", "doze", "ping", "pong"};
    enum { THREADS = sizeof names / sizeof *names };
    pthread_t threads[THREADS];
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    if (pipe(pipes[0]) < 0 || pipe(pipes[1]) < 0)
        return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, names[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    report("main");
    return 0;
}
