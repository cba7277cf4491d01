/* Opens the perf events of a plan, and sends them to the recorder. */
#pragma once

#include "channel.h"
#include "viewer/record/privileged/bpf/loader.h"

typedef struct {
    int fd;        /* of its first event; 0 until there is one */
    void *mapping; /* NULL where the recorder alone maps it */
} BufferOwner;

/* All zero is empty. */
typedef struct {
    EventPlan plan;
    uint64_t tracepoint_ids[SOURCES];
    BufferOwner (*buffers)[BUFFER_KINDS]; /* by CPU */
    int cpu_count;
    Tracer *tracer; /* if the plan uses eBPF */
} Events;

/* Each has told the recorder when it returns false. */
bool events_open(Events *events, const Channel *channel, const EventPlan *plan);
bool events_follow(Events *events, const Channel *channel, pid_t tid);

/* Lets go of the eBPF programs, which the recorder alone then keeps loaded. */
void events_seal(Events *events);
