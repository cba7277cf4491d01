/* Keeps a text to a limit without splitting a UTF-8 character. */
#pragma once

#include <stddef.h>

#define CV_ELLIPSIS "\xe2\x80\xa6"

/* The size of a buffer for `limit` bytes, the ellipsis and the terminator. */
#define CV_TEXT_BUFFER(limit) ((limit) + sizeof CV_ELLIPSIS)

/* Cuts the string in `buffer` if it is longer than `limit`. */
void cv_text_cut(char *buffer, size_t limit);

/* Copies `text` to `buffer`, cut if it is longer than `limit`. */
void cv_text_copy(char *buffer, size_t limit, const char *text);
