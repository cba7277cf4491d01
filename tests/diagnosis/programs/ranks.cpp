// mpirun ranks MODE [fixed]: the cases of tests/diagnosis/cases.py in MPI.
#include <mpi.h>
#include <string>

#include "mix.h"

STEP(advance_cells)
STEP(write_report)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_fixed = argc > 2, is_uneven = std::string(argv[1]) == "shares";
    for (int round = 0; round < 60; round++) {
        advance_cells(!is_uneven ? 12000 : is_fixed ? 18000 : rank ? 30000 : 6000);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (!is_uneven && (is_fixed || rank == 0))
            write_report(is_fixed ? 9000 : 18000);
        MPI_Bcast(&sum, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
