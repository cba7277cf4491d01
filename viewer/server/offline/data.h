/* All that the page shows of a selection, as one JSON object for web/offline to answer from. */
#pragma once

#include <stdio.h>

#include "viewer/analysis/selection.h"

void offline_data_write(FILE *out, const Selection *selection);
