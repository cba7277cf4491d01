/* Names for code that hold from one run or build to the next. The caller frees them. */
#pragma once

#include "viewer/timeline/timeline.h"

/* The function that a sample counts for. Code without symbols goes by its module, in brackets. */
char *code_name_running(const Timeline *timeline, guint32 stack);

/* The function that began a wait: the program's own if the stack has one. NULL without a stack. */
char *code_name_waiting(const Timeline *timeline, guint32 stack);

/* Whether a sample is in a lock, a yield, a parallel runtime or the tracer, and so does no work. */
gboolean code_is_overhead(const Timeline *timeline, guint32 stack);
