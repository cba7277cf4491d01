/*
 * Tells a long job that nobody waits for its result any more. A request is never withdrawn, and the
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

enum { CANCELLATION_SORT_BLOCK = 1024 };

/*
 * A stable sort, as g_array_sort_with_data(). After a cancellation it finishes at most one block of
 * elements, and leaves the array in any order.
 */
void cancellation_sort(const Cancellation *cancellation, GArray *array, GCompareDataFunc compare,
                       void *data);
