/* Finds the slow stages of a pipeline: threads that are always busy, and end their neighbours'
 * waits. */
#pragma once

#include "code.h"

typedef struct {
    gint64 wake_ups, waited; /* of its neighbours */
    guint32 neighbours;
} Stage;

/* Maps the reference of each such thread to its Stage. */
GHashTable *stages_find_slow(const Selection *selection, const Waits *waits, const Codes *codes);
