/*
 * timeline/states: the part of the merge that decides each thread's state, and why it waits.
 *
 * states.c follows the switches and wake-ups, and causes.c adds stacks and wakers to the segments.
 * stacks.c and sites.c resolve the trace's definitions, once each. reasons.c tells a wait's state
 * from the kernel's call chain, and runtimes.c says what the names of libraries and runtimes mean.
 * gaps.c and occupancy.c keep the time that no event covers.
 *
 * - Everything happens at Merge.now.
 * - What the events do not show is STATE_UNKNOWN.
 */
#pragma once

#include "viewer/timeline/merge/merge.h"

States *states_new(Merge *merge);
void states_free(States *states);

void states_switch(States *states, int cpu, const SwitchEvent *event);

/* A thread is on this core, though no switch said so. */
void states_resume(States *states, int cpu, const TaskEvent *event);

void states_arrive(States *states, int cpu, const ThreadEvent *event);
void states_depart(States *states, int cpu, const ThreadEvent *event);
void states_look(States *states, const ThreadEvent *event);
void states_estimate(States *states, const ThreadEvent *event);
void states_wake(States *states, const TaskEvent *event);

/* For a thread that is about to get a core, in a trace without wake-ups. `waking` is the time of
 * its sched_waking, or -1. */
void states_wake_unseen(States *states, Task *task, gint64 waking);

void states_fork(States *states, const ForkEvent *event);
void states_leader_exit(States *states, const TaskEvent *event);
void states_exec(States *states, const TaskEvent *event);
void states_describe(States *states, int cpu, const TaskEvent *event);
void states_finish(States *states);

/* NULL if the core is idle, or not known. */
Task *states_occupant(const States *states, int cpu);
