/* The HTML export: the page and a selection's data in one file, which opens offline. */
#pragma once

#include "viewer/analysis/selection.h"

enum { BUNDLE_MAX_ITEMS = 300000 };

/* Refuses a selection past the limit, and says how to narrow it. */
gboolean bundle_check(const Selection *selection, GError **error);

void bundle_write(FILE *out, const Selection *selection);
