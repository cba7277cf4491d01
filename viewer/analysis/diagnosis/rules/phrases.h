/* The words that the findings' rules share. */
#pragma once

#include "viewer/analysis/waits/waits.h"

/* These texts are for the arguments of one call, and last until a few more have been made. */
const char *say_time(gint64 ns);
const char *say_count(gint64 count, const char *noun);
const char *say_thread(const Timeline *timeline, const Thread *thread);
const char *say_place(const Timeline *timeline, guint32 stack);

/*
 * A lock by a name that is the same in every run. `object` is 0 for a place. The caller frees it.
 */
char *lock_subject(const Timeline *timeline, guint32 object, guint32 stack);

/* The program's frame that takes a lock, or failing that, the lock's own function. */
const Frame *lock_place(const Timeline *timeline, guint32 stack);
