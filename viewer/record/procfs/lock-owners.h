/* Who holds the locks that the program's threads are blocked on. */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/program/program.h"

/* Of the program's memory, only a number that is the id of one of its threads is kept. */
void lock_owners_write(const Program *program, Helper *helper, CtfStream *stream);

/*
 * The thread that `waiter` is joining, where the futex word holds that thread's state and not its
 * id. The other arguments are those of the futex call. Returns 0 if the call is no such join.
 */
gint32 lock_owners_find_joined(gint32 waiter, guint64 word, guint32 operation, guint32 value);
