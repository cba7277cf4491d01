/* Finds locks by behaviour: the threads that wait there take turns. */
#pragma once

#include "viewer/analysis/tables/tally.h"
#include "viewer/timeline/timeline.h"

typedef struct Turns Turns;

/* `spot_of` numbers where a wait is, at an object or a place. 0 is nowhere. */
Turns *turns_new(const Timeline *timeline, guint32 (*spot_of)(const Segment *, const void *data),
                 const void *data);
void turns_free(Turns *turns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Turns, turns_free)

/* Each wait at a spot is to be added, thread by thread. */
void turns_add(Turns *turns, const Thread *thread, guint64 index);

gboolean turns_are_taken(const Turns *turns, guint32 number);

/*
 * A barrier waits and broadcasts in one function. A lock is taken in one and released in another.
 */
gboolean wait_ends_like_a_barrier(const Timeline *timeline, const Segment *segment);
