/*
 * A provider file's bytes as text. This is apart from ini.c, which libcvmarkers.a needs, so that a
 * program that links the archive does not link iconv.
 */
#include "ini.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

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

/* Replacements are sought in the output, so that normalizing a second time changes nothing. */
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

static bool has_utf16_mark(const void *data, size_t size)
{
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

/* Returns the end of the output, or NULL with errno set as for cv_ini_decode(). */
static char *convert_utf16(char *out, size_t room, const void *data, size_t size)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) {
        errno = ENOTSUP;
        return NULL;
    }
    char *in = (char *)data;
    bool is_whole = iconv(converter, &in, &size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    if (is_whole)
        return out;
    errno = EBADMSG;
    return NULL;
}

char *cv_ini_decode(const void *data, size_t size)
{
    size_t room = size + size / 2; /* Two bytes of UTF-16 become three at most. */
    char *text = malloc(room + 1);
    if (!text)
        return NULL;
    char *end = has_utf16_mark(data, size) ? convert_utf16(text, room, data, size)
                                           : mempcpy(text, data, size);
    if (!end || memchr(text, '\0', end - text)) {
        int cause = end ? EILSEQ : errno;
        free(text);
        errno = cause;
        return NULL;
    }
    *end = '\0';
    normalize(text);
    return text;
}

const char *cv_ini_describe_failure(int number)
{
    switch (number) {
    case EILSEQ:
        return "expected text, found zero bytes: this is binary data, UTF-32, or UTF-16 without a "
               "byte-order mark. Save the file as UTF-8.";
    case EBADMSG:
        return "the file begins with the byte-order mark of UTF-16, but is cut short or has an "
               "invalid character. Save the file as UTF-8.";
    case ENOTSUP:
        return "the file is UTF-16, which this system's iconv cannot convert. Save the file as "
               "UTF-8.";
    default:
        return "out of memory";
    }
}
