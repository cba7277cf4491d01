/*
 * server/offline: the HTML export, which is the page and a selection's data in one file.
 *
 * data.c writes what the routes would answer, and tables.c the reports. Where the lanes have too
 * many items, budget.c chooses a coarser resolution, and the times that are kept whole. bundle.c
 * packs all that with the page.
 *
 * - It takes any selection. Only the lanes and the list of markers are ever cut, and it says so.
 * - Every table is made here. The page only picks and orders rows, by keys that come with them.
 */
#pragma once

#include "viewer/analysis/selection.h"

void bundle_write(FILE *out, const Selection *selection);
