/* The routes of one recording (docs/reference/viewer.md). Nothing here knows of HTTP. */
#pragma once

#include "viewer/server/routes/request.h"

typedef struct Api Api;

/* It borrows both. Each item of `source_map`, which may be NULL, is "OLD=NEW". */
Api *api_new(const Selection *selection, char *const *source_map);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* A request for the whole selection, with nothing merged. */
Request api_whole_request(const Api *api, FILE *out, GHashTable *query);

/*
 * `query` maps names to values. Returns the content type, or NULL; an unknown route gives
 * CV_ERROR_NOT_FOUND. It fails soon after `cancellation`, which may be NULL. Calls may overlap.
 */
const char *api_answer(Api *api, const char *route, GHashTable *query,
                       const Cancellation *cancellation, FILE *out, GError **error);
