#include "perf-buffer-set.h"

#include "viewer/format/heap.h"

void perf_buffer_set_init(PerfBufferSet *set)
{
    set->rings = g_ptr_array_new_with_free_func((GDestroyNotify)perf_buffer_free);
    set->heap = g_ptr_array_new();
}

void perf_buffer_set_clear(PerfBufferSet *set)
{
    g_clear_pointer(&set->rings, g_ptr_array_unref);
    g_clear_pointer(&set->heap, g_ptr_array_unref);
}

PerfBuffer *perf_buffer_set_for_cpu(PerfBufferSet *set, int cpu, gsize size)
{
    GPtrArray *rings = set->rings;
    for (guint i = 0; i < rings->len; i++)
        if (perf_buffer_cpu(rings->pdata[i]) == cpu)
            return rings->pdata[i];
    g_ptr_array_add(rings, perf_buffer_new(cpu, size));
    return rings->pdata[rings->len - 1];
}

static gboolean has_older_record(PerfBuffer *one, PerfBuffer *other)
{
    return perf_buffer_peek(one)->time < perf_buffer_peek(other)->time;
}

DEFINE_HEAP(heap, gpointer, has_older_record)

static gboolean has_record(const PerfBufferSet *set, PerfBuffer *ring)
{
    const Record *record = perf_buffer_peek(ring);
    return record && record->time <= set->horizon;
}

void perf_buffer_set_begin(PerfBufferSet *set, gint64 horizon)
{
    set->horizon = horizon;
    g_ptr_array_set_size(set->heap, 0);
    for (guint i = 0; i < set->rings->len; i++)
        if (has_record(set, set->rings->pdata[i]))
            g_ptr_array_add(set->heap, set->rings->pdata[i]);
    heap_build(set->heap->pdata, set->heap->len);
}

const Record *perf_buffer_set_peek(PerfBufferSet *set)
{
    return set->heap->len ? perf_buffer_peek(set->heap->pdata[0]) : NULL;
}

void perf_buffer_set_pop(PerfBufferSet *set)
{
    PerfBuffer *ring = set->heap->pdata[0];
    perf_buffer_pop(ring);
    if (!has_record(set, ring))
        g_ptr_array_remove_index_fast(set->heap, 0);
    if (set->heap->len > 0)
        heap_replace_first(set->heap->pdata, set->heap->len, set->heap->pdata[0]);
}
