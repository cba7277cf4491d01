/* Who keeps the idle threads from having work at one instant, and how. */
#pragma once

#include "activity.h"

typedef struct {
    ThreadActivity *culprit; /* NULL if nobody works */
    Use use;
    guint32 subject;
} Blame;

Blame blame_find(const Activity *activity, gint64 now);
