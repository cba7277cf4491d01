/*
 * Finds the functions that run nearly all the time and never on two cores at once, though they move
 * between threads and other work goes on beside them. Each is a critical section or a serial stage.
 */
#pragma once

#include "viewer/timeline/timeline.h"

typedef struct Exclusive Exclusive;

Exclusive *exclusive_new(const Timeline *timeline, gint64 sample_period);
void exclusive_free(Exclusive *exclusive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exclusive, exclusive_free)

/* For each sample of work, in order of time. */
void exclusive_add(Exclusive *exclusive, const Sample *sample);

/* Whether a stack that was added is in such a function. */
gboolean exclusive_holds(const Exclusive *exclusive, guint32 stack);

/* Whether it is in one that several threads take up between other work, and that has no other work
 * beside it. */
gboolean exclusive_is_solitary(const Exclusive *exclusive, guint32 stack);
