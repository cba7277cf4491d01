#include "json-writer.h"

#include <math.h>

#include "viewer/format/units.h"

static void write_string(FILE *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    fputc('"', out);
    for (const guchar *at = (const guchar *)(mended ? mended : text); *at; at++) {
        if (*at == '"' || *at == '\\')
            fprintf(out, "\\%c", *at);
        else if (*at == 0xc2 && at[1] < 0xa0) /* U+0080 to U+009F drive terminals too. */
            fprintf(out, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else
            fputc_unlocked(*at, out);
    }
    fputc('"', out);
}

static void begin_value(Json *json, const char *key)
{
    if (json->needs_comma && (key || !json->has_key))
        fputs(json->breaks_line ? "," : ", ", json->out);
    if (json->breaks_line)
        fputc('\n', json->out);
    if (key)
        fprintf(json->out, "\"%s\": ", key);
    json->needs_comma = TRUE;
    json->breaks_line = json->has_key = FALSE;
}

void json_open(Json *json, const char *key, char bracket)
{
    begin_value(json, key);
    fputc(bracket, json->out);
    json->needs_comma = FALSE;
}

void json_close(Json *json, char bracket)
{
    fputc(bracket, json->out);
    json->needs_comma = TRUE;
    json->has_key = FALSE;
}

void json_cell(Json *json, const char *key, Cell cell)
{
    if (cell.type == CELL_LIST) {
        json_texts(json, key, cell.list, g_strv_length((char **)cell.list));
        return;
    }
    begin_value(json, key);
    if (cell.type == CELL_TEXT)
        write_string(json->out, cell.text);
    else if (cell.type == CELL_BOOLEAN)
        fputs(cell.integer ? "true" : "false", json->out);
    else if (cell.type == CELL_INTEGER || cell.type == CELL_TIME)
        fprintf(json->out, "%" G_GINT64_FORMAT, cell.integer);
    else if (cell.type == CELL_REAL && isfinite(cell.real))
        fputs(units_format_real((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, cell.real), json->out);
    else
        fputs("null", json->out);
}

void json_integer(Json *json, const char *key, gint64 value)
{
    json_cell(json, key, cell_integer(value));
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
