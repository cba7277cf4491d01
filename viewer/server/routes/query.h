/* The values of a request's query string. */
#pragma once

#include "viewer/timeline/states/gaps.h"

/* Leaves `*value` as it is if the name is absent. */
gboolean query_get_integer(GHashTable *query, const char *name, Interval allowed, gint64 *value,
                           GError **error);

/* Narrows `range` to "from" and "to". */
gboolean query_get_range(GHashTable *query, Interval *range, GError **error);

/* A list of guint32 below `limit`, written with commas. */
GArray *query_get_numbers(GHashTable *query, const char *name, gsize limit, GError **error);

/* Sets `marks`, which has `limit` bytes, for a list such as "1,4-9". */
gboolean query_get_set(GHashTable *query, const char *name, gsize limit, guint8 *marks,
                       GError **error);
gboolean query_parse_set(const char *name, const char *text, gsize limit, guint8 *marks,
                         GError **error);

/* Whether its value is 1. */
gboolean query_is_set(GHashTable *query, const char *name);

/* NULL if it is absent or empty. */
const char *query_get_text(GHashTable *query, const char *name);

/* Exactly `count` numbers, as "3:1500:20". */
gboolean query_get_tuple(GHashTable *query, const char *name, gint64 *values, guint count,
                         GError **error);
