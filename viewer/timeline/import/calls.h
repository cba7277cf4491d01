/*
 * The part of the merge for other tools' traces. They have no wait sites and name no waker, so it
 * follows each thread's system calls, faults and call stacks, and each core's interrupts.
 */
#pragma once

#include "viewer/timeline/merge/merge.h"

Calls *calls_new(Merge *merge);
void calls_free(Calls *calls);

/*
 * Sees each event of such a trace first. Returns what the rest of the merge is to get: the event, a
 * corrected one that is good until the next call, or NULL.
 */
const Event *calls_take(Calls *calls, const Event *event);
