/* openmp MODE [fixed]: the cases of tests/diagnosis/cases.py in OpenMP. */
#include <string.h>

#include "mix.h"

STEP(relax_row)
STEP(merge_bins)
STEP(read_mesh)

static void sweep(int is_fixed)
{
#pragma omp parallel for schedule(static)
    for (int row = 0; row < 64; row++)
        relax_row(is_fixed ? 320 : row < 32 ? 80 : 560);
}

static void bin(int is_fixed)
{
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < 64; row++) {
        relax_row(is_fixed ? 300 : 40);
#pragma omp critical
        merge_bins(is_fixed ? 1 : 260);
    }
}

static void step(int is_fixed)
{
#pragma omp parallel
    {
#pragma omp single
        read_mesh(is_fixed ? 0 : 10000);
#pragma omp for
        for (int row = 0; row < 64; row++)
            relax_row(is_fixed ? 356 : 200);
    }
}

int main(int argc, char **argv)
{
    for (int round = 0; argc > 1 && round < 80; round++)
        (strcmp(argv[1], "static") == 0     ? sweep
         : strcmp(argv[1], "critical") == 0 ? bin
                                            : step)(argc > 2);
    return 0;
}
