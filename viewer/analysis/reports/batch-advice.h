#pragma once

#include "viewer/analysis/selection.h"

/*
 * A sentence that suggests --batch, if `events` plain enters, leaves and other markers were a
 * noticeable cost or were discarded. Otherwise NULL. The caller frees it.
 */
char *batch_advice(const Selection *selection, gint64 events);
