/*
 * The part of the merge for other tools' kernel traces. They have no wait sites and name no waker,
 * so it follows each thread's system calls and faults, and each core's interrupts.
 */
#pragma once

#include "merge.h"

Calls *calls_new(Merge *merge);
void calls_free(Calls *calls);

/* Takes a system call's entry or exit, a fault, or an interrupt's entry or exit. */
void calls_add(Calls *calls, const Event *event);

/* These come before the same event goes to the states. */
void calls_note_switch(Calls *calls, int cpu, const SwitchEvent *event);
void calls_note_waking(Calls *calls, int cpu, const StackEvent *event);
void calls_note_wakeup(Calls *calls, int cpu, const TaskEvent *event);
