#include "sweep.h"

static void sift_down(Sweep *sweep, guint place)
{
    Change *heap = sweep->heap, moving = heap[place];
    for (guint child; (child = 2 * place + 1) < sweep->count; place = child) {
        child += child + 1 < sweep->count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= moving.time)
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
}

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
    for (guint place = sweep->count / 2; place-- > 0;)
        sift_down(sweep, place);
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
    Change change = sweep->heap[0], *next = &sweep->heap[0];
    const Thread *thread = &timeline->threads[change.thread];
    if (change.index == SWEEP_ENDED) {
        *next = sweep->heap[--sweep->count];
    } else {
        next->time = timeline_segment_time(timeline, thread, change.index).to;
        next->index = change.index + 1 < thread->first_segment + thread->segment_count
                          ? change.index + 1
                          : SWEEP_ENDED;
    }
    sift_down(sweep, 0);
    return change;
}
