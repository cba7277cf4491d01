/* Text as Windows programs write it, made into UTF-8 without regard to the locale. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * A string that is being made, in CV_TEXT_BUFFER(limit) bytes. It takes one byte more than `limit`,
 * which is how cv_text_cut() knows that something is missing.
 */
struct cv_vs_text {
    char *bytes;
    size_t limit, length;
};

static inline bool cv_vs_text_is_full(const struct cv_vs_text *text)
{
    return text->length > text->limit;
}

/* Whether libc can convert from this code page. */
bool cv_vs_knows_code_page(unsigned code_page);

/* Appends a string in a code page, or one of wchar_t for CV_VS_WIDE_. */
void cv_vs_text_add(struct cv_vs_text *text, const void *string, unsigned code_page);

/*
 * Appends what Windows' printf would, or its wprintf if `is_wide`. `format` is UTF-8 already, and
 * narrow arguments are in `code_page`.
 */
void cv_vs_text_format(struct cv_vs_text *text, const char *format, bool is_wide,
                       unsigned code_page, va_list args);
