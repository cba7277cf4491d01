/* What the names in a stack say of the wait, the wake-up or the sample that it belongs to. */
#pragma once

#include "viewer/timeline/timeline.h"

typedef struct {
    guint32 acts, traits; /* of the primitive: the frames near the top, without libc's */
    const Frame
        *user; /* the program's frame that uses the primitive, or the one that is all zero */
} Signs;

Signs signs_read(const Timeline *timeline, guint32 stack);
