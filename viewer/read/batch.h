/* Turns a batch into the events that plain markers would have been. Each batch stands alone. */
#pragma once

#include "event.h"

/*
 * Calls `take` for each marker and leave, with its own time. Within a batch, texts of one site have
 * one address. Damage ends the batch with a loss of one event, as nothing says how many it held.
 */
void batch_decode(const Event *batch, void (*take)(void *data, const Event *event), void *data);
