/* The part of the merge that follows each thread's state. Everything happens at Merge.now. */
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
void states_exec(States *states, const TaskEvent *event);
void states_describe(States *states, int cpu, const TaskEvent *event);
void states_finish(States *states);

/* NULL if the core is idle, or not known. */
Task *states_occupant(const States *states, int cpu);
