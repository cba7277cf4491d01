/* An answer in memory. Unlike open_memstream(), it has a limit, and tells when it is not whole. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
    char *data; /* the caller frees it, whatever happens */
    gsize size, capacity, limit;
    gboolean is_cut;
} Body;

/* NULL for lack of memory. `body` must outlive the stream. */
FILE *body_open(Body *body, gsize limit);

/* Closes the stream. Fails if the body lacks anything that was written to it. */
gboolean body_close(Body *body, FILE *stream, GError **error);
