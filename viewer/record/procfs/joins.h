/* Finds the thread that a join waits for, where the futex word holds only its state. */
#pragma once

#include <glib.h>

/* For the arguments of a futex call in which thread `waiter` is blocked. 0 if it is no such join.
 */
gint32 join_find_thread(gint32 waiter, guint64 word, guint32 operation, guint32 value);
