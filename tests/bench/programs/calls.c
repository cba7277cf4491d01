/* calls THREADS COUNT: an empty function, built with -pg for uftrace. */
#include "loop.h"

__attribute__((noinline)) static void work(void)
{
    LOOP_BODY();
}

static void calls(long count)
{
    for (long i = 0; i < count; i++)
        work();
}

int main(int argc, char **argv)
{
    return loop_main(argc, argv, calls);
}
