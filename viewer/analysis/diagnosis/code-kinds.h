/* What one sampled stack is, by its frames alone. */
#pragma once

#include "code.h"

/* Sets `kind`, `is_waiting` and the `lock` of a lock's code. */
Code code_classify(const Waits *waits, guint32 stack);

/* Whether spinning in this stack is for a lock. */
gboolean code_names_a_lock(const Timeline *timeline, guint32 stack);
