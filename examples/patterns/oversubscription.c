/*
 * Eight busy threads for each core. They spend most of their lives preempted, and each one that
 * runs pushes another's grid out of the cache.
 *
 * With --fixed there is one thread for each core.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <cvmarkers.h>

#include "example.h"

enum { THREADS_PER_CORE = 8, WALKS_PER_CORE = 220, STEPS = 800000, CELLS = 1 << 18 };

static int walk_count;
static atomic_int next_walk;
static atomic_long visits_home;

NAMED static int take_walk(unsigned long position, int *grid)
{
    grid[0] = 0;
    for (int step = 0; step < STEPS; step++) {
        position = (position ^ position >> 29) * 0xbf58476d1ce4e5b9 + 1;
        grid[position % CELLS]++;
    }
    return grid[0];
}

static void *simulate_walks(void *unused)
{
    int *grid = calloc(CELLS, sizeof *grid);
    example_require(grid != NULL, "allocate a grid");
    for (int walk = next_walk++; walk < walk_count; walk = next_walk++)
        visits_home += take_walk(walk, grid);
    free(grid);
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    int cores = example_cores();
    walk_count = WALKS_PER_CORE * cores;

    cv_span phase = cv_scenario_enter("Simulating walks");
    team_run("walker", example_has("--fixed") ? cores : THREADS_PER_CORE * cores, simulate_walks);
    cv_span_leave(phase);
    printf("%d walks came home %ld times\n", walk_count, (long)visits_home);
    return 0;
}
