#include "cancellation.h"

#include <string.h>

typedef struct {
    const Cancellation *cancellation;
    GCompareDataFunc compare;
    void *data;
    gsize size;    /* of an element */
    char *scratch; /* has room for all elements */
} Sort;

/* Merges two sorted neighbours. If it is cancelled, they stay as they are. */
static void merge(const Sort *sort, char *begin, const char *middle, const char *end)
{
    const char *left = begin, *right = middle;
    char *out = sort->scratch;
    for (gsize step = 0; left < middle && right < end; step++, out += sort->size) {
        if (step % CANCELLATION_SORT_BLOCK == 0 && cancellation_is_requested(sort->cancellation))
            return;
        const char **first = sort->compare(left, right, sort->data) <= 0 ? &left : &right;
        memcpy(out, *first, sort->size);
        *first += sort->size;
    }
    /* What remains of the right half is in its place already. */
    memcpy(out, left, middle - left);
    memcpy(begin, sort->scratch, right - begin);
}

/* GLib's sort cannot be interrupted, so it gets only short blocks, which are merged here. */
void cancellation_sort(const Cancellation *cancellation, GArray *array, GCompareDataFunc compare,
                       void *data)
{
    if (!cancellation) {
        g_array_sort_with_data(array, compare, data);
        return;
    }
    gsize size = g_array_get_element_size(array), total = size * array->len;
    gsize block = size * CANCELLATION_SORT_BLOCK;
    g_autoptr(GArray) part = g_array_new(FALSE, FALSE, size);
    for (gsize at = 0; at < total; at += block) {
        if (cancellation_is_requested(cancellation))
            return;
        g_array_append_vals(g_array_set_size(part, 0), array->data + at,
                            MIN(block, total - at) / size);
        g_array_sort_with_data(part, compare, data);
        memcpy(array->data + at, part->data, part->len * size);
    }

    g_autofree char *scratch = g_malloc(total);
    Sort sort = {cancellation, compare, data, size, scratch};
    for (gsize width = block; width < total; width *= 2) {
        for (gsize at = 0; at + width < total; at += 2 * width) {
            if (cancellation_is_requested(cancellation))
                return;
            merge(&sort, array->data + at, array->data + at + width,
                  array->data + MIN(at + 2 * width, total));
        }
    }
}
