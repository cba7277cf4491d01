/* How much a recording sees of what the threads do, from the most to the least. */
#pragma once

typedef enum { LEVEL_ANY, LEVEL_FULL, LEVEL_PROCESS, LEVEL_SAMPLED, LEVEL_MARKERS, LEVELS } Level;

/* As --capture and the manifest have them. */
static inline const char *level_name(Level level)
{
    static const char *const names[LEVELS] = {"any", "full", "process", "sampled", "markers"};
    return names[level];
}
