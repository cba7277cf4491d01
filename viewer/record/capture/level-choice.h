/*
 * The choice of a capture source: the first that works here, and what to say of those that do not.
 */
#pragma once

#include "source.h"

typedef struct {
    const SourceOps *ops;
    void *source; /* from ops->open(), if there is one; the caller frees it */
    char *notice; /* below "full": what is missing, and how to get it; the caller frees it */
} LevelChoice;

/* `sources` are in the order of their levels, and the last one cannot fail. */
gboolean level_choose(const SourceOps *const *sources, Helper *helper, const LevelRequest *request,
                      LevelChoice *choice, GError **error);
