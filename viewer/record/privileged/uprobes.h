/*
 * Defines uprobes in tracefs, and opens their events for the program's threads.
 *
 * Only a probe that is defined there can be inherited by a child, and so be set in the program
 * alone: perf's own kind would have to be set in every process that maps the file. A definition
 * does nothing without an event, but it outlasts us. So a janitor process stays behind, without
 * capabilities, and removes them when the recorder ends in any way.
 */
#pragma once

#include "channel.h"

/* All zero is empty. */
typedef struct {
    int tracefs, definitions;
    char system[40]; /* the first part of their names */
    int *buffers;    /* by CPU; 0 for one that is offline */
    int cpu_count;
    uint64_t held; /* the last tracepoint that got an event of no thread */
} Uprobes;

/* Each has told the recorder when it returns false. */
bool uprobes_open(Uprobes *uprobes, const Channel *channel, uint64_t buffer_size);
bool uprobes_add(const Uprobes *uprobes, const Channel *channel, const ProbeQuery *probe, int file);
bool uprobes_follow(Uprobes *uprobes, const Channel *channel, uint32_t group, pid_t tid);
