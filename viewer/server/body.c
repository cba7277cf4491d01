#include "body.h"

#include <string.h>

#include "viewer/format/error.h"

static gboolean make_room(Body *body, gsize needed)
{
    if (needed <= body->capacity)
        return TRUE;
    gsize capacity = MIN(needed * 2, body->limit);
    char *data = needed <= capacity ? g_try_realloc(body->data, capacity) : NULL;
    if (data) {
        body->data = data;
        body->capacity = capacity;
    }
    return data != NULL;
}

static ssize_t append(void *cookie, const char *bytes, size_t size)
{
    Body *body = cookie;
    body->is_cut = body->is_cut || !make_room(body, body->size + size);
    if (!body->is_cut) {
        memcpy(body->data + body->size, bytes, size);
        body->size += size;
    }
    /* The stream's error stops a report that would only be thrown away. */
    return body->is_cut ? 0 : (ssize_t)size;
}

FILE *body_open(Body *body, gsize limit)
{
    *body = (Body){.limit = limit};
    return fopencookie(body, "w", (cookie_io_functions_t){.write = append});
}

gboolean body_close(Body *body, FILE *stream, GError **error)
{
    fclose(stream);
    return !body->is_cut ||
           fail_usage(error,
                      "the answer is larger than %" G_GSIZE_FORMAT " MiB, or than the free memory. "
                      "Ask for a shorter range, or write it to a file with cvviz report.",
                      body->limit >> 20);
}
