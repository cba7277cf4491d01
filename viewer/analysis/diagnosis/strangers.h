/*
 * Goes through what other threads than the shown ones run on the program's cores, in order of time.
 */
#pragma once

#include "pool.h"
#include "viewer/analysis/selection.h"

typedef struct Strangers Strangers;

/* Those that are on a core at the moment are the threads of `pool`. It borrows its arguments. */
Strangers *strangers_new(const Selection *selection, Ledger *ledger, Pool *pool);

/* Settles those that still run. */
void strangers_free(Strangers *strangers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Strangers, strangers_free)

/* G_MAXINT64 after the last change. */
gint64 strangers_next_time(const Strangers *strangers);
void strangers_take(Strangers *strangers);
