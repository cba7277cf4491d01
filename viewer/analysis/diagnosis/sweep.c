#include "sweep.h"

#include "viewer/format/heap.h"

static gboolean is_earlier(Change one, Change other)
{
    return one.time < other.time;
}

DEFINE_HEAP(heap, Change, is_earlier)

void sweep_init(Sweep *sweep, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    *sweep = (Sweep){selection, g_new0(Change, selection->threads->len + 1), 0};
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        guint64 index = timeline_find_segment(timeline, thread, selection->range.from);
        if (index < thread->first_segment + thread->segment_count)
            sweep->heap[sweep->count++] =
                (Change){MAX(timeline->segment_starts[index], selection->range.from),
                         thread - timeline->threads, index};
    }
    heap_build(sweep->heap, sweep->count);
}

void sweep_clear(Sweep *sweep)
{
    g_free(sweep->heap);
}

gint64 sweep_next_time(const Sweep *sweep)
{
    const Selection *selection = sweep->selection;
    return sweep->count > 0 && !selection_is_cancelled(selection)
               ? MIN(sweep->heap[0].time, selection->range.to)
               : selection->range.to;
}

Change sweep_take(Sweep *sweep)
{
    const Timeline *timeline = sweep->selection->timeline;
    Change change = sweep->heap[0], next = change;
    const Thread *thread = &timeline->threads[change.thread];
    if (change.index == SWEEP_ENDED) {
        next = sweep->heap[--sweep->count];
    } else {
        next.time = timeline_segment_time(timeline, thread, change.index).to;
        next.index = change.index + 1 < thread->first_segment + thread->segment_count
                         ? change.index + 1
                         : SWEEP_ENDED;
    }
    heap_replace_first(sweep->heap, sweep->count, next);
    return change;
}
