#include "signs.h"

#include "viewer/analysis/diagnosis/thresholds.h"

/* The program may have primitives of its own, so its first few frames count too. */
Signs signs_read(const Timeline *timeline, guint32 stack)
{
    Signs signs = {.user = timeline->frames};
    int own_frames = 0;
    gboolean has_left_primitive = FALSE;
    for (; stack; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        gboolean is_own = frame->origin == ORIGIN_OWN;
        signs.acts |= frame->acts & ACT_RUNS_TASK;
        if (frame->origin == ORIGIN_RUNTIME || frame->origin == ORIGIN_NOTE)
            continue;
        own_frames += is_own;
        /* A library's frame past the program's has called it back. */
        has_left_primitive |= own_frames > (is_own ? PRIMITIVE_FRAMES : 0);
        if (!has_left_primitive) {
            signs.acts |= frame->acts;
            signs.traits |= frame->traits;
        }
        if (!has_left_primitive && (frame->acts & (ACT_TAKES_LOCK | ACT_RELEASES_LOCK)))
            signs.user = timeline->frames;
        else if (is_own && !signs.user->function)
            signs.user = frame;
    }
    return signs;
}
