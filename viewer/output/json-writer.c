#include "json-writer.h"

#include <math.h>
#include <string.h>

#include "viewer/format/units.h"

/* Adds `size` bytes that are not set yet. */
static inline char *extend(GString *text, gsize size)
{
    if (G_UNLIKELY(text->len + size >= text->allocated_len))
        g_string_set_size(text, text->len + size);
    else
        text->str[text->len += size] = '\0';
    return text->str + text->len - size;
}

static inline void write_bytes(Json *json, const char *bytes, gsize size)
{
    if (json->text)
        memcpy(extend(json->text, size), bytes, size);
    else
        fwrite_unlocked(bytes, 1, size, json->out);
}

static inline void write_byte(Json *json, char byte)
{
    if (json->text)
        *extend(json->text, 1) = byte;
    else
        putc_unlocked(byte, json->out);
}

static void write_word(Json *json, const char *word)
{
    write_bytes(json, word, strlen(word));
}

static void write_escaped(Json *json, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    for (const guchar *at = (const guchar *)(mended ? mended : text); *at; at++) {
        /* U+0080 to U+009F are terminal control characters too. */
        gboolean is_upper_control = *at == 0xc2 && at[1] < 0xa0;
        at += is_upper_control;
        if (is_upper_control || *at < ' ' || *at == 0x7f) {
            char escape[sizeof "\\u0000"];
            write_bytes(json, escape, g_snprintf(escape, sizeof escape, "\\u%04x", *at));
            continue;
        }
        if (*at == '"' || *at == '\\')
            write_byte(json, '\\');
        write_byte(json, (char)*at);
    }
}

static void write_string(Json *json, const char *text)
{
    const guchar *rest = (const guchar *)text;
    while (*rest >= ' ' && *rest < 0x7f && *rest != '"' && *rest != '\\')
        rest++;
    write_byte(json, '"');
    write_bytes(json, text, (const char *)rest - text);
    if (*rest)
        write_escaped(json, (const char *)rest);
    write_byte(json, '"');
}

enum { DIGITS = sizeof "-9223372036854775808", LONGEST_KEY = 48 };

static guint count_digits(guint64 value)
{
    static const guint64 powers[] = {0,
                                     10,
                                     100,
                                     1000,
                                     10000,
                                     100000,
                                     1000000,
                                     10000000,
                                     100000000,
                                     1000000000,
                                     10000000000,
                                     100000000000,
                                     1000000000000,
                                     10000000000000,
                                     100000000000000,
                                     1000000000000000,
                                     10000000000000000,
                                     100000000000000000,
                                     1000000000000000000,
                                     10000000000000000000U};
    /* 1233 / 4096 is a little under the logarithm of 2. */
    guint guess = (64 - __builtin_clzll(value | 1)) * 1233 / 4096;
    return guess + (value >= powers[guess]);
}

/* Returns what follows it. */
static char *put_integer(char *at, gint64 value)
{
#define TEN(first)                                                                                 \
    first "0" first "1" first "2" first "3" first "4" first "5" first "6" first "7" first          \
          "8" first "9"
    static const char pairs[] =
        TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");
    guint64 rest = value < 0 ? -(guint64)value : (guint64)value;
    if (value < 0)
        *at++ = '-';
    char *end = at + count_digits(rest), *next = end;
    for (; rest >= 10; rest /= 100)
        memcpy(next -= 2, &pairs[rest % 100 * 2], 2);
    if (next > at)
        *at = (char)('0' + rest);
    return end;
}

/*
 * Writes what precedes a value, and `integer` unless it is NULL. A view's answer has some hundred
 * thousand values, so each is put together in its place, or takes one call to the stream.
 */
static void begin_with(Json *json, const char *key, const gint64 *integer)
{
    char line[LONGEST_KEY + DIGITS + sizeof ", \"\": "];
    char *start = json->text ? extend(json->text, sizeof line) : line, *at = start;
    if (json->needs_comma && (key || !json->has_key))
        at = json->breaks_line ? mempcpy(at, ",", 1) : mempcpy(at, ", ", 2);
    if (json->breaks_line)
        *at++ = '\n';
    if (key) {
        gsize length = strlen(key);
        g_assert(length <= LONGEST_KEY);
        *at++ = '"';
        at = mempcpy(mempcpy(at, key, length), "\": ", 3);
    }
    if (integer)
        at = put_integer(at, *integer);
    *at = '\0';
    if (json->text)
        json->text->len = at - json->text->str;
    else
        fwrite_unlocked(start, 1, at - start, json->out);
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
    write_byte(json, bracket);
    json->needs_comma = FALSE;
}

void json_close(Json *json, char bracket)
{
    write_byte(json, bracket);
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
        write_string(json, cell.text);
    else if (cell.type == CELL_BOOLEAN)
        write_word(json, cell.integer ? "true" : "false");
    else if (cell.type == CELL_REAL && isfinite(cell.real))
        write_word(json, units_format_real((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, cell.real));
    else
        write_word(json, "null");
}

void json_integer(Json *json, const char *key, gint64 value)
{
    begin_with(json, key, &value);
}

void json_text(Json *json, const char *key, const char *text)
{
    json_cell(json, key, cell_text(text));
}

void json_integers(Json *json, const char *key, const gint64 *numbers, gsize count)
{
    json_open(json, key, '[');
    for (gsize i = 0; i < count; i++)
        json_integer(json, NULL, numbers[i]);
    json_close(json, ']');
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
    char fraction[sizeof ".000"];
    json_integer(json, key, value / 1000);
    write_bytes(json, fraction,
                g_snprintf(fraction, sizeof fraction, ".%03d", (int)(value % 1000)));
}

void json_begin_foreign(Json *json, const char *key)
{
    begin_value(json, key);
    json->has_key = TRUE;
}

gboolean json_repeat(Json *json, JsonPassage passage)
{
    gsize size = passage.to - passage.from;
    if (size == 0)
        return FALSE;
    char *copy = extend(json->text, size);
    memcpy(copy, json->text->str + passage.from, size);
    return TRUE;
}

void json_verbatim(Json *json, const char *text, gsize length)
{
    begin_value(json, NULL);
    write_bytes(json, text, length);
}
