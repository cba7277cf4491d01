#include "segment-walk.h"

gboolean segment_walk_next(SegmentWalk *walk)
{
    const Selection *selection = walk->selection;
    const Timeline *timeline = selection->timeline;
    if (selection_is_cancelled(selection))
        return FALSE;
    for (;;) {
        const Thread *thread = walk->thread;
        while (thread && walk->next_index < thread->first_segment + thread->segment_count &&
               timeline->segment_starts[walk->next_index] < selection->range.to) {
            walk->index = walk->next_index++;
            walk->segment = &timeline->segments[walk->index];
            walk->time = timeline_segment_time(timeline, thread, walk->index);
            if (walk->time.from < walk->time.to && selection_clip(selection, &walk->time))
                return TRUE;
        }
        if (walk->next_thread == selection->threads->len)
            return FALSE;
        walk->thread = selection_thread(selection, walk->next_thread++);
        walk->next_index = timeline_find_segment(timeline, walk->thread, selection->range.from);
    }
}
