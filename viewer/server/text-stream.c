#include "text-stream.h"

static ssize_t append(void *text, const char *data, size_t size)
{
    g_string_append_len(text, data, (gssize)size);
    return (ssize_t)size;
}

FILE *text_stream_open(GString *text)
{
    FILE *stream = fopencookie(text, "w", (cookie_io_functions_t){.write = append});
    if (!stream)
        g_error("out of memory");
    return stream;
}
