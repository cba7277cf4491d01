/* metronome CYCLE: works for 300 us at the start of each CYCLE of that many microseconds. */
#include <stdlib.h>
#include <time.h>

enum { SECOND = 1000000000, WORK = 300000, CYCLES = 1000 };

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * (long long)SECOND + time.tv_nsec;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    long long next = now();
    for (int i = 0; i < CYCLES; i++) {
        for (long long end = now() + WORK; now() < end;)
            continue;
        next += strtoll(arguments[1], NULL, 10) * 1000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){next / SECOND, next % SECOND}, NULL);
    }
    return 0;
}
