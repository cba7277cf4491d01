/* An OpenMP loop whose rows grow longer: triangle REGIONS ROWS. OMP_SCHEDULE deals the rows out. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double sum_pairs(long rows)
{
    double total = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : total)
    for (long i = 0; i < rows; i++)
        for (long j = 0; j < i; j++)
            total += sqrt((double)(i * j));
    return total;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    double total = 0;
    for (long regions = strtol(argv[1], NULL, 10); regions > 0; regions--)
        total += sum_pairs(strtol(argv[2], NULL, 10));
    printf("%g\n", total);
    return 0;
}
