/*
 * annotated KIND THREADS COUNT: loops that get spans without our calls. span_sources.py builds it.
 */
#include <string.h>
#include <sys/sdt.h>

#include "loop.h"

__attribute__((noinline)) void work(void);

static volatile long calls;

void work(void)
{
    calls++;
}

static void function(long count)
{
    for (long i = 0; i < count; i++)
        work();
}

static void usdt(long count)
{
    for (long i = 0; i < count; i++) {
        DTRACE_PROBE(bench, begin);
        DTRACE_PROBE(bench, end);
    }
}

static void openmp(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        LOOP_BODY();
    }
}

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

static void nvtx(long count)
{
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("work");
        nvtxRangePop();
    }
}
#else
#define nvtx NULL
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } kinds[] = {{"function", function}, {"usdt", usdt}, {"openmp", openmp}, {"nvtx", nvtx}};
    for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].run && strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].run(1); /* It loads the adapter. */
            return loop_main(argc - 1, argv + 1, kinds[i].run);
        }
    }
    fputs("expected function, usdt, openmp, or nvtx with its header in NVTX_INCLUDE\n", stderr);
    return 2;
}
