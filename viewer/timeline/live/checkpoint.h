/*
 * What the events before some time have left behind: the living threads with their states, and the
 * open spans. It stands in for those events, at a cost that does not depend on their number.
 */
#pragma once

#include "viewer/timeline/index/builder.h"

typedef struct Checkpoint Checkpoint;

Checkpoint *checkpoint_new(void);
void checkpoint_free(Checkpoint *checkpoint);

/* Events come as for the merge, each once. */
void checkpoint_add(Checkpoint *checkpoint, const Event *event);

/* Gives the builder events that say how things stand at `time`, as an attach does. */
void checkpoint_replay(Checkpoint *checkpoint, Builder *builder, gint64 time);
