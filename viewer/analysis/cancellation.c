#include "cancellation.h"

typedef struct {
    const Cancellation *cancellation;
    GCompareDataFunc compare;
    void *data;
} Order;

/* GLib's merge sort cannot be left, but it is soon done with elements that are all equal. */
static int compare_unless_cancelled(const void *a, const void *b, void *data)
{
    const Order *order = data;
    return cancellation_is_requested(order->cancellation) ? 0 : order->compare(a, b, order->data);
}

void cancellation_sort(const Cancellation *cancellation, GArray *array, GCompareDataFunc compare,
                       void *data)
{
    if (!cancellation)
        g_array_sort_with_data(array, compare, data);
    else if (!cancellation_is_requested(cancellation))
        g_array_sort_with_data(array, compare_unless_cancelled,
                               &(Order){cancellation, compare, data});
}
