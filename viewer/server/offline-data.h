/* All that the page shows of a selection, as one JSON object for web/offline to answer from. */
#pragma once

#include <stdio.h>

#include "viewer/analysis/selection.h"

/* Segments, markers, samples, disk requests and runs: what the data's size grows with. */
guint64 offline_data_count(const Selection *selection);

void offline_data_write(FILE *out, const Selection *selection);
