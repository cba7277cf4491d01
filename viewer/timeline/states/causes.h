/*
 * The part of the merge that gives segments their stacks, wakers and samples. A stack comes from
 * another buffer than the scheduler event of the same moment, so either may arrive first.
 */
#pragma once

#include "viewer/timeline/merge/merge.h"

void causes_add_wait(Merge *merge, const StackEvent *event);
void causes_add_waking(Merge *merge, const StackEvent *event);
void causes_add_waker_stack(Merge *merge, const StackEvent *event);
void causes_add_sample(Merge *merge, const StackEvent *event);

/* Gives the segment that has just begun, off the core, the site that arrived before it. */
void causes_begin_wait(Merge *merge, Task *task);

/* Makes that segment a stop. `call` is one of stops.h. */
void causes_begin_stop(Merge *merge, Task *task, const char *call);

/* Gives the segment that a wake-up is about to end its waker. */
void causes_end_wait(Merge *merge, Task *task);

void causes_add_owner(Merge *merge, const OwnerEvent *event);
