/*
 * libc's printf will not do for Windows' formats: it converts wide strings by the locale, and so
 * fails on all but ASCII in a program that never set one; %s and %S mean the opposite in a wide
 * format; and %I64d is a width to it. So we walk the format, and leave only the numbers to libc.
 */
#include "vs-text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "cvmarkers-vs.h"

enum { REPLACEMENT = 0xfffd, CP_THREAD_ACP = 3 };

/* No width or precision beyond this changes what is kept, but libc would take its time over it. */
enum { MAX_WIDTH = 2 * CV_TEXT_MAX };

static size_t room(const struct cv_vs_text *text)
{
    return text->limit + 1 - text->length;
}

static void grow(struct cv_vs_text *text, size_t count)
{
    text->length += count < room(text) ? count : room(text);
    text->bytes[text->length] = '\0';
}

static void add_bytes(struct cv_vs_text *text, const char *bytes, size_t count)
{
    memcpy(text->bytes + text->length, bytes, count < room(text) ? count : room(text));
    grow(text, count);
}

static void add_point(struct cv_vs_text *text, uint32_t point)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        point = REPLACEMENT;
    int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4] = {(char)(lead[extra] | point >> 6 * extra)};
    for (int i = 1; i <= extra; i++)
        bytes[i] = (char)(0x80 | (point >> 6 * (extra - i) & 0x3f));
    add_bytes(text, bytes, (size_t)extra + 1);
}

/* Strings that came from Windows may still hold UTF-16's pairs. */
static void add_wide(struct cv_vs_text *text, const wchar_t *string, size_t most)
{
    for (size_t i = 0; i < most && string[i] && !cv_vs_text_is_full(text); i++) {
        uint32_t point = (uint32_t)string[i];
        if (point >> 10 == 0xd800 >> 10 && i + 1 < most && string[i + 1] >> 10 == 0xdc00 >> 10)
            point = 0x10000 + ((point & 0x3ff) << 10) + (string[++i] & 0x3ff);
        add_point(text, point);
    }
}

/* The lowest numbers stand for "the system's code page". */
static bool is_utf8(unsigned code_page)
{
    return code_page <= CP_THREAD_ACP || code_page == CP_UTF8;
}

static iconv_t open_code_page(unsigned code_page)
{
    static const struct {
        unsigned number;
        const char *name;
    } names[] = {{10000, "MACINTOSH"}, {20127, "ASCII"},  {20866, "KOI8-R"}, {20932, "EUC-JP"},
                 {21866, "KOI8-U"},    {51932, "EUC-JP"}, {51949, "EUC-KR"}, {54936, "GB18030"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].number == code_page)
            return iconv_open("UTF-8", names[i].name);
    char name[sizeof "ISO-8859-4294967295"];
    bool is_iso = code_page > 28590 && code_page <= 28606;
    snprintf(name, sizeof name, is_iso ? "ISO-8859-%u" : "CP%u", code_page - (is_iso ? 28590 : 0));
    return iconv_open("UTF-8", name);
}

bool cv_vs_knows_code_page(unsigned code_page)
{
    if (is_utf8(code_page) || code_page == CV_VS_WIDE_)
        return true;
    iconv_t converter = open_code_page(code_page);
    return converter != (iconv_t)-1 && iconv_close(converter) == 0;
}

static bool is_ascii(const char *string, size_t count)
{
    while (count > 0 && !(string[count - 1] & 0x80))
        count--;
    return count == 0;
}

/* Converts a piece. With `string` NULL, it gives up what was held back for a combining mark. */
static bool convert(struct cv_vs_text *text, iconv_t converter, char **string, size_t *count)
{
    char piece[64], *end = piece;
    size_t space = sizeof piece;
    bool is_valid = iconv(converter, string, count, &end, &space) != (size_t)-1 || errno == E2BIG;
    add_bytes(text, piece, (size_t)(end - piece));
    return is_valid;
}

static void add_narrow(struct cv_vs_text *text, const char *string, size_t most, unsigned code_page)
{
    size_t count = strnlen(string, most < MAX_WIDTH ? most : MAX_WIDTH);
    iconv_t converter =
        is_utf8(code_page) || is_ascii(string, count) ? (iconv_t)-1 : open_code_page(code_page);
    if (converter == (iconv_t)-1) {
        add_bytes(text, string, count);
        return;
    }
    for (char *rest = (char *)string; count > 0 && !cv_vs_text_is_full(text);) {
        if (!convert(text, converter, &rest, &count)) {
            add_point(text, REPLACEMENT);
            rest++;
            count--;
        }
    }
    convert(text, converter, NULL, NULL);
    iconv_close(converter);
}

void cv_vs_text_add(struct cv_vs_text *text, const void *string, unsigned code_page)
{
    grow(text, 0);
    if (code_page == CV_VS_WIDE_)
        add_wide(text, string, SIZE_MAX);
    else
        add_narrow(text, string, SIZE_MAX, code_page);
}

enum size {
    SIZE_CHAR,
    SIZE_SHORT,
    SIZE_INT,
    SIZE_LONG,
    SIZE_LONG_LONG,
    SIZE_POINTER,
    SIZE_LARGEST
};

struct conversion {
    char flags[sizeof "-+ #0'"];
    int width;     /* negative: pad on the right */
    int precision; /* negative: none */
    enum size size;
    char letter;
};

struct formatter {
    struct cv_vs_text *text;
    const char *at;
    bool is_wide;
    unsigned code_page;
    va_list args;
};

static int read_count(struct formatter *formatter)
{
    long count = 0;
    if (*formatter->at == '*') {
        formatter->at++;
        count = va_arg(formatter->args, int);
    } else {
        for (; *formatter->at >= '0' && *formatter->at <= '9'; formatter->at++)
            count = count > MAX_WIDTH ? count : count * 10 + *formatter->at - '0';
    }
    return count > MAX_WIDTH ? MAX_WIDTH : count < -MAX_WIDTH ? -MAX_WIDTH : (int)count;
}

static enum size read_size(struct formatter *formatter)
{
    static const struct {
        char text[sizeof "I64"];
        enum size size;
    } sizes[] = {{"hh", SIZE_CHAR},   {"h", SIZE_SHORT},       {"ll", SIZE_LONG_LONG},
                 {"l", SIZE_LONG},    {"w", SIZE_LONG},        {"L", SIZE_LARGEST},
                 {"I32", SIZE_INT},   {"I64", SIZE_LONG_LONG}, {"I", SIZE_POINTER},
                 {"z", SIZE_POINTER}, {"t", SIZE_POINTER},     {"j", SIZE_LONG_LONG}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        size_t length = strlen(sizes[i].text);
        if (*formatter->at == *sizes[i].text && !strncmp(formatter->at, sizes[i].text, length)) {
            formatter->at += length;
            return sizes[i].size;
        }
    }
    return SIZE_INT;
}

static struct conversion read_conversion(struct formatter *formatter)
{
    struct conversion conversion = {.precision = -1};
    for (; *formatter->at && strchr("-+ #0'", *formatter->at); formatter->at++)
        if (!strchr(conversion.flags, *formatter->at))
            conversion.flags[strlen(conversion.flags)] = *formatter->at;
    conversion.width = read_count(formatter);
    if (strchr(conversion.flags, '-'))
        conversion.width = -abs(conversion.width);
    if (*formatter->at == '.') {
        formatter->at++;
        conversion.precision = read_count(formatter);
    }
    conversion.size = read_size(formatter);
    conversion.letter = *formatter->at++;
    return conversion;
}

static unsigned long long read_integer(struct formatter *formatter, enum size size, bool is_signed)
{
    static const size_t bytes[] = {sizeof(char),     sizeof(short),     sizeof(int),
                                   sizeof(long),     sizeof(long long), sizeof(size_t),
                                   sizeof(long long)};
    if (bytes[size] > sizeof(int))
        return va_arg(formatter->args, unsigned long long);
    unsigned long long sign = 1ULL << (8 * bytes[size] - 1);
    unsigned long long value = va_arg(formatter->args, unsigned) & (2 * sign - 1);
    return is_signed ? (value ^ sign) - sign : value;
}

/* The arguments after `size` are the width, the precision and the value. */
static void add_number(struct cv_vs_text *text, const struct conversion *conversion,
                       const char *size, ...)
{
    char format[sizeof conversion->flags + sizeof "%*.*llx"];
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(format, "%"), conversion->flags), "*.*"), size);
    end[0] = conversion->letter;
    end[1] = '\0';
    va_list args;
    va_start(args, size);
    int length = vsnprintf(text->bytes + text->length, room(text) + 1, format, args);
    va_end(args);
    grow(text, length > 0 ? (size_t)length : 0);
}

/* Pads what was added from `start` on. Widths count characters, so that columns line up. */
static void pad(struct cv_vs_text *text, size_t start, int width)
{
    /* Of a string that was cut, the length is unknown. */
    if (cv_vs_text_is_full(text))
        return;
    size_t length = text->length - start, missing = (size_t)abs(width);
    for (size_t i = start; i < text->length && missing > 0; i++)
        missing -= (text->bytes[i] & 0xc0) != 0x80;
    size_t from = width < 0 ? text->length : start;
    grow(text, missing);
    size_t space = text->length - from, blanks = missing < space ? missing : space;
    if (width > 0 && length > 0)
        memmove(text->bytes + from + blanks, text->bytes + from, space - blanks);
    memset(text->bytes + from, ' ', blanks);
}

/* h is narrow, and l and w are wide. Otherwise a small letter is as the format, a capital not. */
static bool takes_wide(const struct formatter *formatter, const struct conversion *conversion)
{
    if (conversion->size != SIZE_INT)
        return conversion->size > SIZE_INT;
    return formatter->is_wide == (conversion->letter == 's' || conversion->letter == 'c');
}

static void add_string(struct formatter *formatter, const struct conversion *conversion)
{
    size_t most = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
    const void *string = va_arg(formatter->args, const void *);
    if (string && takes_wide(formatter, conversion))
        add_wide(formatter->text, string, most);
    else
        add_narrow(formatter->text, string ? string : "(null)", most, formatter->code_page);
}

static void add_character(struct formatter *formatter, const struct conversion *conversion)
{
    int character = va_arg(formatter->args, int);
    if (takes_wide(formatter, conversion))
        add_wide(formatter->text, &(wchar_t){character}, 1);
    else
        add_narrow(formatter->text, &(char){(char)character}, 1, formatter->code_page);
}

/* Returns false for what is no conversion. %n is none, as on Windows. */
static bool add_conversion(struct formatter *formatter)
{
    struct cv_vs_text *text = formatter->text;
    struct conversion conversion = read_conversion(formatter);
    int width = conversion.width, precision = conversion.precision;
    char letter = conversion.letter;
    size_t start = text->length;
    if (!letter)
        return false;
    if (letter == '%') {
        add_bytes(text, "%", 1);
    } else if (strchr("diuoxX", letter)) {
        add_number(text, &conversion, "ll", width, precision,
                   read_integer(formatter, conversion.size, letter == 'd' || letter == 'i'));
    } else if (strchr("aAeEfFgG", letter) && conversion.size == SIZE_LARGEST) {
        add_number(text, &conversion, "L", width, precision, va_arg(formatter->args, long double));
    } else if (strchr("aAeEfFgG", letter)) {
        add_number(text, &conversion, "", width, precision, va_arg(formatter->args, double));
    } else if (letter == 'p') {
        add_number(text, &conversion, "", width, -1, va_arg(formatter->args, void *));
    } else if (strchr("sScC", letter)) {
        (letter == 's' || letter == 'S' ? add_string : add_character)(formatter, &conversion);
        pad(text, start, width);
    } else {
        return false;
    }
    return true;
}

void cv_vs_text_format(struct cv_vs_text *text, const char *format, bool is_wide,
                       unsigned code_page, va_list args)
{
    struct formatter formatter = {
        .text = text, .at = format, .is_wide = is_wide, .code_page = code_page};
    va_copy(formatter.args, args);
    while (!cv_vs_text_is_full(text)) {
        const char *percent = strchrnul(formatter.at, '%');
        add_bytes(text, formatter.at, (size_t)(percent - formatter.at));
        if (!*percent)
            break;
        formatter.at = percent + 1;
        /* After a mistake the arguments' types are unknown, so the rest stays as it is written. */
        if (!add_conversion(&formatter)) {
            add_bytes(text, percent, strlen(percent));
            break;
        }
    }
    va_end(formatter.args);
}
