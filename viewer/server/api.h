/* The JSON routes below api/ (docs/viewer.md). Nothing here knows of HTTP. */
#pragma once

#include <stdio.h>

#include "viewer/analysis/selection.h"

typedef struct Api Api;

/* It borrows the selection. */
Api *api_new(const Selection *selection);
void api_free(Api *api);

/* `query` maps names to values. An unknown route gives CV_ERROR_NOT_FOUND. */
gboolean api_answer(const Api *api, const char *route, GHashTable *query, FILE *out,
                    GError **error);
