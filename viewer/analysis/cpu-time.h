/* CPU time by stack. A thread's exact time on a core is divided among its samples' stacks. */
#pragma once

#include "selection.h"
#include "viewer/analysis/tables/tally.h"

enum { CPU_TIME_THREAD, CPU_TIME_STACK };

/* The keys' parts are those above. A thread that ran without a sample has the stack 0. */
Tally *cpu_time_by_stack(const Selection *selection);
