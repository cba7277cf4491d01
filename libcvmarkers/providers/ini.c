#include "ini.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

/* What editors and word processors leave behind. No replacement is longer than its original. */
static const struct {
    const char *from, *to;
} replacements[] = {
    {"\xef\xbb\xbf", ""},   /* byte-order mark */
    {"\xe2\x80\x8b", ""},   /* zero-width space */
    {"\xc2\xa0", " "},      /* no-break space */
    {"\xe2\x80\xaf", " "},  /* narrow no-break space */
    {"\xe2\x80\x9c", "\""}, /* curly quotes */
    {"\xe2\x80\x9d", "\""},
};

static char *put_utf8(char *out, uint32_t point)
{
    int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    *out++ = (char)(lead[extra] | point >> 6 * extra);
    while (extra-- > 0)
        *out++ = (char)(0x80 | (point >> 6 * extra & 0x3f));
    return out;
}

static uint32_t utf16_unit(const uint8_t *bytes, bool big_endian)
{
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

static char *put_utf16(char *out, const uint8_t *bytes, size_t size, bool big_endian)
{
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t point = utf16_unit(bytes + i, big_endian);
        uint32_t next = i + 3 < size ? utf16_unit(bytes + i + 2, big_endian) : 0;
        if ((point & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            i += 2;
            point = 0x10000 + ((point & 0x3ff) << 10) + (next & 0x3ff);
        }
        out = put_utf8(out, point);
    }
    return out;
}

/* Returns the new end. */
static char *replace_ending(const char *text, char *end)
{
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        size_t length = strlen(replacements[i].from);
        if ((size_t)(end - text) >= length &&
            memcmp(end - length, replacements[i].from, length) == 0)
            return mempcpy(end - length, replacements[i].to, strlen(replacements[i].to));
    }
    return end;
}

/* It looks at what it has put out, so a second pass, as over the canonical form, finds nothing. */
static void normalize(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        char byte = *in;
        in += byte == '\r' && in[1] == '\n';
        *out++ = (char)(byte == '\r' ? '\n' : byte);
        if (byte & 0x80)
            out = replace_ending(text, out);
    }
    *out = '\0';
}

char *cv_ini_decode(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *text = malloc(size * 2 + 1);
    if (!text)
        return NULL;

    /* Without a byte-order mark, UTF-16 shows by the zero half of its first character. */
    bool big = size >= 2 && (utf16_unit(bytes, true) == 0xfeff || bytes[0] == 0);
    bool little = size >= 2 && (utf16_unit(bytes, false) == 0xfeff || bytes[1] == 0);
    char *end = big || little ? put_utf16(text, bytes, size, big) : mempcpy(text, bytes, size);
    *end = '\0';
    if (text + strlen(text) != end) {
        free(text);
        errno = EILSEQ;
        return NULL;
    }
    normalize(text);
    return text;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool cv_ini_is_blank(const char *text)
{
    return strchr("#;", text[strspn(text, BLANKS)]) != NULL;
}

struct cv_ini_line cv_ini_split(char *line)
{
    line = trim(line);
    if (cv_ini_is_blank(line))
        return (struct cv_ini_line){.kind = CV_INI_BLANK};

    char *end = line[0] == '[' ? strchr(line, ']') : strpbrk(line, "=:");
    while (line[0] == '[' && end && !cv_ini_is_blank(end + 1))
        end = strchr(end + 1, ']');
    if (!end)
        return (struct cv_ini_line){.kind = CV_INI_MALFORMED, .name = line};

    *end = '\0';
    if (line[0] == '[')
        return (struct cv_ini_line){.kind = CV_INI_SECTION, .name = trim(line + 1)};
    return (struct cv_ini_line){.kind = CV_INI_SETTING, .name = trim(line), .value = end + 1};
}

/* What is between the quotes, if only a comment follows them. */
static char *unquote(char *value)
{
    /* Curly single quotes are not among the replacements, as a name may have the apostrophe. */
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\xe2\x80\x98", "\xe2\x80\x99"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        size_t length = strlen(pairs[i][0]);
        char *closing =
            cv_ini_starts_with(value, pairs[i][0]) ? strstr(value + length, pairs[i][1]) : NULL;
        if (closing && cv_ini_is_blank(closing + length)) {
            *closing = '\0';
            return trim(value + length);
        }
    }
    return NULL;
}

char *cv_ini_value(char *value, char *(*find_comment)(char *value))
{
    value = trim(value);
    char *quoted = unquote(value);
    if (quoted)
        return quoted;
    value[strcspn(value, "#")] = '\0';
    char *comment = find_comment ? find_comment(value) : strchr(value, ';');
    if (comment)
        *comment = '\0';
    return trim(value);
}

char cv_ini_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool cv_ini_starts_with(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if (cv_ini_lower(*word) != cv_ini_lower(*text))
            return false;
    return true;
}

bool cv_ini_is_word(const char *text, const char *word)
{
    return cv_ini_starts_with(text, word) && text[strlen(word)] == '\0';
}
