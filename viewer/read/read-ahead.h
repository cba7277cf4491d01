/* Runs a direct reader on another core, a few blocks ahead of the thread that takes its events. */
#pragma once

#include "direct.h"

typedef struct ReadAhead ReadAhead;

/* Nothing else may use `reader` until this is freed. */
ReadAhead *read_ahead_new(DirectReader *reader);
void read_ahead_free(ReadAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadAhead, read_ahead_free)

/*
 * Before using event `index`: asks for later ones and their texts, which another core has cached.
 * GCC takes a function that only prefetches for one without effect, and drops a call to it.
 */
__attribute__((always_inline)) static inline void event_block_prefetch(const EventBlock *block,
                                                                       gsize index)
{
    enum { TEXTS_AHEAD = 6, EVENTS_AHEAD = 12, CACHE_LINE = 64 };
    if (index + EVENTS_AHEAD >= block->count)
        return;
    const char *later = (const char *)&block->events[index + EVENTS_AHEAD];
    for (gsize offset = 0; offset < sizeof(Event); offset += CACHE_LINE)
        __builtin_prefetch(later + offset);
    const Event *event = &block->events[index + TEXTS_AHEAD];
    if (event->type == EVENT_MARKER) {
        __builtin_prefetch(event->marker.guid);
        __builtin_prefetch(event->marker.provider);
        __builtin_prefetch(event->marker.format);
    } else if (event->type == EVENT_SWITCH) {
        __builtin_prefetch(event->sched_switch.prev_name);
        __builtin_prefetch(event->sched_switch.next_name);
    } else if (event->type == EVENT_WAKEUP) {
        __builtin_prefetch(event->task.name);
    }
}

/* The next block, which is good until the next call. NULL at the end. */
const EventBlock *read_ahead_next(ReadAhead *ahead);
