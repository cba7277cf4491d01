/* Who has the cores that have not switched. Without this, a busy one would pass for idle. */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"

/*
 * Writes a look at each thread that may have had such a core to `looks`, and its process to its
 * core's stream. `streams` has, by CPU, the scheduler stream of each core that has not switched
 * from `since` to `drained`, and NULL for the others. The scheduler must still be recorded, so that
 * a thread which has only just become runnable shows as that.
 */
void quiet_cores_look(const GPtrArray *streams, gint64 since, gint64 drained, CtfStream *looks);
