/*
 * Empties the state buffers, on several threads if there are many. Each writes the scheduler's
 * streams of its own CPUs. What concerns processes or stacks needs the order of all CPUs, and is
 * left in backlogs for the recorder's thread.
 */
#pragma once

#include "block-events.h"
#include "perf-buffer-set.h"
#include "sched-events.h"
#include "viewer/record/procfs/thread-table.h"

typedef struct StateReaders StateReaders;

/* All of it is borrowed. */
typedef struct {
    const GPtrArray *buffers;
    const GPtrArray *streams; /* by CPU */
    GPtrArray *quiet_streams; /* the same; a CPU's is set to NULL when it switches */
    const Tracepoints *tracepoints;
    TaskIds *ids;
    KernelSymbols *kernel_symbols;
    BlockEvents *block_events;
    const ThreadTable *thread_table; /* where there are only the program's own switch records */
    guint count;                     /* of threads; 0 for the default */
} StateContext;

/* Adds each buffer's backlogs to the two sets. */
StateReaders *state_readers_new(const StateContext *context, PerfBufferSet *changes,
                                PerfBufferSet *stacks);
void state_readers_free(StateReaders *readers);

void state_readers_renew(StateReaders *readers);

typedef struct {
    guint64 states, stacks;
} Losses;

/* Takes the records up to `horizon`, and uses those between `start` and `end`. */
Losses state_readers_drain(StateReaders *readers, gint64 start, gint64 horizon, gint64 end);
