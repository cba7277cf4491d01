/* Recursion, two phases without markers, and a rare function, for the page's profiles. */
#include <time.h>

#define NOT_INLINED __attribute__((noinline))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void work_for(long milliseconds)
{
    struct timespec from, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
    do {
        for (int i = 0; i < 50000; i++)
            sink += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - from.tv_sec) * 1000 + (now.tv_nsec - from.tv_nsec) / 1000000 <
             milliseconds);
}

NOT_INLINED static void visit_leaf(void)
{
    work_for(300);
}

NOT_INLINED static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 0)
        descend(depth - 1);
    else
        visit_leaf();
}

NOT_INLINED static void parse_input(void)
{
    work_for(200);
}

NOT_INLINED static void rare_step(void)
{
    work_for(10);
}

int main(void)
{
    parse_input();
    descend(60);
    rare_step();
    return 0;
}
