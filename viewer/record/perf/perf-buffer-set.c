#include "perf-buffer-set.h"

#include "viewer/format/heap.h"

void perf_buffer_set_init(PerfBufferSet *set)
{
    set->buffers = g_ptr_array_new();
    set->heap = g_ptr_array_new();
}

void perf_buffer_set_clear(PerfBufferSet *set)
{
    g_clear_pointer(&set->buffers, g_ptr_array_unref);
    g_clear_pointer(&set->heap, g_ptr_array_unref);
}

static gboolean has_older_record(PerfBuffer *one, PerfBuffer *other)
{
    return perf_buffer_peek(one)->time < perf_buffer_peek(other)->time;
}

DEFINE_HEAP(heap, gpointer, has_older_record)

static gboolean has_record(const PerfBufferSet *set, PerfBuffer *buffer)
{
    const Record *record = perf_buffer_peek(buffer);
    return record && record->time <= set->horizon;
}

void perf_buffer_set_begin(PerfBufferSet *set, gint64 horizon)
{
    set->horizon = horizon;
    g_ptr_array_set_size(set->heap, 0);
    for (guint i = 0; i < set->buffers->len; i++)
        if (has_record(set, set->buffers->pdata[i]))
            g_ptr_array_add(set->heap, set->buffers->pdata[i]);
    heap_build(set->heap->pdata, set->heap->len);
}

const Record *perf_buffer_set_peek(PerfBufferSet *set)
{
    return set->heap->len ? perf_buffer_peek(set->heap->pdata[0]) : NULL;
}

PerfBuffer *perf_buffer_set_current(const PerfBufferSet *set)
{
    return set->heap->pdata[0];
}

void perf_buffer_set_pop(PerfBufferSet *set)
{
    PerfBuffer *buffer = set->heap->pdata[0];
    perf_buffer_pop(buffer);
    if (!has_record(set, buffer))
        g_ptr_array_remove_index_fast(set->heap, 0);
    if (set->heap->len > 0)
        heap_replace_first(set->heap->pdata, set->heap->len, set->heap->pdata[0]);
}
