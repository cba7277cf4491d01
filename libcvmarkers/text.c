#include "text.h"

#include <stdbool.h>
#include <string.h>

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void cv_text_cut(char *buffer, size_t limit)
{
    if (strnlen(buffer, limit + 1) <= limit)
        return;
    size_t end = limit;
    while (end > limit - 3 && is_continuation(buffer[end]))
        end--;
    memcpy(buffer + end, CV_ELLIPSIS, sizeof CV_ELLIPSIS);
}

void cv_text_copy(char *buffer, size_t limit, const char *text)
{
    size_t length = strnlen(text, limit + 1);
    memcpy(buffer, text, length);
    buffer[length] = '\0';
    cv_text_cut(buffer, limit);
}
