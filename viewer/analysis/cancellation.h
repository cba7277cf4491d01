/*
 * How long work learns that nobody waits for it any more. Once that is so, it stays so, and the
 * loops over segments, markers and rows end early. The result is then incomplete: whoever set the
 * cancellation must check it again afterwards, and throw the result away.
 */
#pragma once

#include <glib.h>

typedef struct {
    gboolean (*is_requested)(void *data); /* called often, and from any thread */
    void *data;
} Cancellation;

/* NULL is never requested. */
static inline gboolean cancellation_is_requested(const Cancellation *cancellation)
{
    return cancellation && cancellation->is_requested(cancellation->data);
}

/* g_array_sort_with_data(), which leaves the elements in any order if it is cancelled. */
void cancellation_sort(const Cancellation *cancellation, GArray *array, GCompareDataFunc compare,
                       void *data);
