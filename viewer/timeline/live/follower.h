/*
 * timeline/live: makes an index of the latest seconds of a recording that still grows, again and
 * again.
 *
 * Each index is an ordinary one, whose times count from the recording's start, and in which all
 * before its window is unknown. The events that have left the window go into a checkpoint, which
 * begins each later index, and bookmarks keep the reader from their packets.
 *
 * - The first index takes one pass over the recording. Any other costs by its window, by the time
 *   since the last, and by the number of distinct stacks.
 * - The window is 10 s long, or as much shorter as keeps it to a million events, down to 1 s.
 */
#pragma once

#include "viewer/read/babeltrace/graph.h"

typedef struct Follower Follower;

Follower *follower_new(void);
void follower_free(Follower *follower);

/* One call at a time. It fails if the recorder has written nothing yet. */
gboolean follower_write_index(Follower *follower, const char *recording, const char *index_path,
                              const Progress *progress, GError **error);
