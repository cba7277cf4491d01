#include "json-writer.h"

#include <math.h>
#include <string.h>

#include "viewer/format/units.h"

static void write_string(FILE *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    putc_unlocked('"', out);
    for (const guchar *at = (const guchar *)(mended ? mended : text); *at; at++) {
        if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else if (*at == 0xc2 && at[1] < 0xa0) /* U+0080 to U+009F drive terminals too. */
            fprintf(out, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else
            putc_unlocked(*at, out);
    }
    putc_unlocked('"', out);
}

enum { DIGITS = sizeof "-9223372036854775808", LONGEST_KEY = 48 };

/* Each of these writes backwards from `end`, and returns where it began. */
static char *put_integer(char *end, gint64 value)
{
    guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
    for (guint pair; rest >= 100; rest /= 100) {
        pair = rest % 100;
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + rest % 10);
    if (rest >= 10)
        *--end = (char)('0' + rest / 10);
    if (value < 0)
        *--end = '-';
    return end;
}

static char *put_text(char *end, const char *text, gsize length)
{
    return memcpy(end - length, text, length);
}

/*
 * Writes what precedes a value, and `integer` unless it is NULL. A view's answer has some hundred
 * thousand values, so each takes one call to the stream.
 */
static void begin_with(Json *json, const char *key, const gint64 *integer)
{
    char line[LONGEST_KEY + DIGITS + sizeof ", \"\": "], *end = line + sizeof line;
    char *at = integer ? put_integer(end, *integer) : end;
    if (key) {
        gsize length = strlen(key);
        g_assert(length <= LONGEST_KEY);
        at = put_text(put_text(at, "\": ", 3), key, length);
        *--at = '"';
    }
    if (json->breaks_line)
        *--at = '\n';
    if (json->needs_comma && (key || !json->has_key))
        at = json->breaks_line ? put_text(at, ",", 1) : put_text(at, ", ", 2);
    fwrite_unlocked(at, 1, end - at, json->out);
    json->needs_comma = TRUE;
    json->breaks_line = json->has_key = FALSE;
}

static void begin_value(Json *json, const char *key)
{
    begin_with(json, key, NULL);
}

void json_open(Json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc_unlocked(bracket, json->out);
    json->needs_comma = FALSE;
}

void json_close(Json *json, char bracket)
{
    putc_unlocked(bracket, json->out);
    json->needs_comma = TRUE;
    json->has_key = FALSE;
}

void json_cell(Json *json, const char *key, Cell cell)
{
    if (cell.type == CELL_LIST) {
        json_texts(json, key, cell.list, g_strv_length((char **)cell.list));
        return;
    }
    if (cell.type == CELL_INTEGER || cell.type == CELL_TIME) {
        json_integer(json, key, cell.integer);
        return;
    }
    begin_value(json, key);
    if (cell.type == CELL_TEXT)
        write_string(json->out, cell.text);
    else if (cell.type == CELL_BOOLEAN)
        fputs_unlocked(cell.integer ? "true" : "false", json->out);
    else if (cell.type == CELL_REAL && isfinite(cell.real))
        fputs_unlocked(units_format_real((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, cell.real), json->out);
    else
        fputs_unlocked("null", json->out);
}

void json_integer(Json *json, const char *key, gint64 value)
{
    begin_with(json, key, &value);
}

void json_text(Json *json, const char *key, const char *text)
{
    json_cell(json, key, cell_text(text));
}

void json_texts(Json *json, const char *key, const char *const *texts, gsize count)
{
    json_open(json, key, '[');
    for (gsize i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_close(json, ']');
}

void json_thousandths(Json *json, const char *key, gint64 value)
{
    begin_value(json, key);
    fprintf(json->out, "%" G_GINT64_FORMAT ".%03d", value / 1000, (int)(value % 1000));
}

void json_begin_foreign(Json *json, const char *key)
{
    begin_value(json, key);
    json->has_key = TRUE;
}

void json_verbatim(Json *json, const char *text, gsize length)
{
    begin_value(json, NULL);
    fwrite_unlocked(text, 1, length, json->out);
}
