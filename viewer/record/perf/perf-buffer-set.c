#include "perf-buffer-set.h"

void ring_set_init(RingSet *set)
{
    set->rings = g_ptr_array_new_with_free_func((GDestroyNotify)ring_free);
    set->heap = g_ptr_array_new();
}

void ring_set_clear(RingSet *set)
{
    g_clear_pointer(&set->rings, g_ptr_array_unref);
    g_clear_pointer(&set->heap, g_ptr_array_unref);
}

Ring *ring_set_for_cpu(RingSet *set, int cpu, gsize size)
{
    GPtrArray *rings = set->rings;
    for (guint i = 0; i < rings->len; i++)
        if (ring_cpu(rings->pdata[i]) == cpu)
            return rings->pdata[i];
    g_ptr_array_add(rings, ring_new(cpu, size));
    return rings->pdata[rings->len - 1];
}

static gint64 time_at(const GPtrArray *heap, guint index)
{
    return index < heap->len ? ring_peek(heap->pdata[index])->time : G_MAXINT64;
}

static void sift_down(GPtrArray *heap, guint index)
{
    for (;;) {
        guint child = 2 * index + 1;
        child += time_at(heap, child + 1) < time_at(heap, child);
        if (time_at(heap, index) <= time_at(heap, child))
            return;
        void *ring = heap->pdata[index];
        heap->pdata[index] = heap->pdata[child];
        heap->pdata[child] = ring;
        index = child;
    }
}

static gboolean has_record(const RingSet *set, Ring *ring)
{
    const Record *record = ring_peek(ring);
    return record && record->time <= set->horizon;
}

void ring_set_begin(RingSet *set, gint64 horizon)
{
    set->horizon = horizon;
    g_ptr_array_set_size(set->heap, 0);
    for (guint i = 0; i < set->rings->len; i++)
        if (has_record(set, set->rings->pdata[i]))
            g_ptr_array_add(set->heap, set->rings->pdata[i]);
    for (guint i = set->heap->len / 2; i-- > 0;)
        sift_down(set->heap, i);
}

const Record *ring_set_peek(RingSet *set)
{
    return set->heap->len ? ring_peek(set->heap->pdata[0]) : NULL;
}

void ring_set_pop(RingSet *set)
{
    Ring *ring = set->heap->pdata[0];
    ring_pop(ring);
    if (!has_record(set, ring))
        g_ptr_array_remove_index_fast(set->heap, 0);
    sift_down(set->heap, 0);
}
