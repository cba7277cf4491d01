/* Runs a direct reader on another core, a few blocks ahead of the thread that takes its events. */
#pragma once

#include "cache-line.h"
#include "direct.h"

typedef struct ReadAhead ReadAhead;

/* Nothing else may use `reader` until this is freed. */
ReadAhead *read_ahead_new(DirectReader *reader);
void read_ahead_free(ReadAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadAhead, read_ahead_free)

/*
 * Before using event `index`: asks for a later one and its texts, which another core has cached.
 * GCC takes a function that only prefetches for one without effect, and drops a call to it.
 */
__attribute__((always_inline)) static inline void event_block_prefetch(const EventBlock *block,
                                                                       gsize index)
{
    enum { EVENTS_AHEAD = 12 };
    if (index + EVENTS_AHEAD >= block->count)
        return;
    const char *later = (const char *)&block->events[index + EVENTS_AHEAD];
    for (gsize offset = 0; offset < sizeof(Event); offset += CACHE_LINE)
        __builtin_prefetch(later + offset);
    __builtin_prefetch(block->texts + (index + EVENTS_AHEAD) * block->text_size / EVENT_BLOCK_SIZE);
}

/* The next block, which is good until the next call. NULL at the end. */
const EventBlock *read_ahead_next(ReadAhead *ahead);
