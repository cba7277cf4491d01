/* OpenMP's constructs, a known number of times. With an argument, that many empty regions. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 3, ROUNDS = 10, STEPS = 300 };

static volatile long sink;
static long total;

__attribute__((noinline)) static long sum(void)
{
    long result = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : result) /* sum */
    for (int i = 0; i < STEPS; i++)
        result += i;
    return result;
}

__attribute__((noinline)) static void hand_out(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(dynamic) /* hand out */
    for (int i = 0; i < STEPS; i++)
        sink = i;
}

__attribute__((noinline)) static void meet(void)
{
#pragma omp parallel num_threads(THREADS) /* meet */
    {
#pragma omp critical /* unnamed */
        total++;
#pragma omp barrier         /* midway */
#pragma omp critical(other) /* named */
        total += 2;
        sink = 0;
    }
}

__attribute__((noinline)) static void nest(void)
{
#pragma omp parallel num_threads(2) /* outer */
    {
#pragma omp parallel num_threads(2) /* inner */
        sink = omp_get_thread_num();
        sink = 2;
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
#pragma omp parallel num_threads(1) /* short */
            sink = 3;
        }
        return 0;
    }
    long sums = 0;
    omp_set_max_active_levels(2);
    for (int i = 0; i < ROUNDS; i++) {
        sums += sum();
        hand_out();
        meet();
    }
    nest();
    printf("%ld %ld\n", sums, total);
    return 3;
}
