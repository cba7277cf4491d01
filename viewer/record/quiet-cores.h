/* Who has the cores that have not switched. Without this, a busy one would pass for idle. */
#pragma once

#include "ctf-writer.h"

/*
 * Writes a look at each runnable thread of those cores to `looks`, and its process to its core's
 * stream. `streams` has, by CPU, the scheduler stream of each such core, and NULL for the others.
 * They have all events up to `drained`. The scheduler must still be recorded, so that a thread
 * which has only just become runnable shows as that.
 */
void quiet_cores_write(const GPtrArray *streams, gint64 drained, CtfStream *looks);
