/* The decoder and the merge run on two cores, so where their data lies in the cache matters. */
#pragma once

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

/*
 * Zeroed memory in cache lines of its own, for g_free(). What the decoder uses for each event must
 * not share a line with anything that the merge uses on another core.
 */
static inline void *cache_lines_new(gsize size)
{
    enum { LINE_PAIR = 2 * CACHE_LINE }; /* Processors fetch lines in pairs. */
    size = (size / LINE_PAIR + 1) * LINE_PAIR;
    void *memory = aligned_alloc(LINE_PAIR, size);
    if (!memory)
        g_error("out of memory");
    return memset(memory, 0, size);
}
