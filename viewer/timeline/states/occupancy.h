/*
 * When it is not known who had a core. Beside the gaps, that is the time up to the next switch
 * after a gap or the start, unless that switch shows the core idle, and all the time of a core that
 * never switches. This says nothing of the threads' states, which only gaps make unknown.
 */
#pragma once

#include "gaps.h"
#include "viewer/timeline/model.h"

/* What ran on the cores, as the index has it. */
typedef struct {
    const Run *runs;
    const guint64 *first_runs; /* by core, and one more */
} CoreRuns;

/* Counts the cores that only a gap names. */
void occupancy_count_cores(const Gaps *gaps, Facts *facts);

/*
 * The Gaps for the index. One on the core `facts->cores` is for all the machine's cores from that
 * one on, which have no event at all.
 */
GArray *occupancy_list_gaps(const Gaps *gaps, const Facts *facts, const GArray *counters,
                            CoreRuns runs);
