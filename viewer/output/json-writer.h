/* Writes JSON as it goes, with the commas. `key` is NULL inside an array and at the top. */
#pragma once

#include <stdio.h>

#include "viewer/analysis/tables/table.h"

typedef struct {
    FILE *out;
    GString *text; /* if not NULL, it is written to instead, which is much faster */
    gboolean needs_comma;
    gboolean has_key;     /* the next value's is written already */
    gboolean breaks_line; /* before the next value */
} Json;

/* `bracket` is one of { [ and then of } ]. */
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

void json_cell(Json *json, const char *key, Cell cell);
void json_integer(Json *json, const char *key, gint64 value);
void json_text(Json *json, const char *key, const char *text);
void json_integers(Json *json, const char *key, const gint64 *numbers, gsize count);
void json_texts(Json *json, const char *key, const char *const *texts, gsize count);

/* `value` / 1000, exactly. It must not be negative. */
void json_thousandths(Json *json, const char *key, gint64 value);

/* Writes a key for a value that comes from elsewhere: from this writer without a key, or from
 * another. */
void json_begin_foreign(Json *json, const char *key);

/* Some members of an object, but not its first, by where they are in Json.text. */
typedef struct {
    gsize from, to;
} JsonPassage;

/* Always 0 for a stream. */
static inline gsize json_position(const Json *json)
{
    return json->text ? json->text->len : 0;
}

/* Writes them again. Returns FALSE if the passage is empty. */
gboolean json_repeat(Json *json, JsonPassage passage);

/* An element of an array that is JSON already. */
void json_verbatim(Json *json, const char *text, gsize length);
