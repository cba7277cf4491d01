/* Turns a batch into the events that plain markers would have been. Each batch stands alone. */
#pragma once

#include "event.h"

/*
 * Calls `take` for each marker and leave, with its own time. Within a batch, texts of one site have
 * one address. Damage ends the batch with a loss of one event, as nothing says how many it held.
 *
 * If a thread dies just after it has sent a batch, the recorder writes that batch again. To drop
 * the duplicate, the set `seen` gets the id of each batch's first event, and a batch that is in it
 * already gives nothing.
 */
void batch_decode(const Event *batch, GHashTable *seen,
                  void (*take)(void *data, const Event *event), void *data);
