#include "frames.h"

#include <string.h>

#include "viewer/format/directory.h"

static FrameOrigin find_path_origin(const Timeline *timeline, guint32 stack)
{
    FrameOrigin nearest = timeline_nearest_origin(timeline, stack);
    return nearest == ORIGIN_NOTE ? ORIGIN_OWN : MIN(nearest, ORIGIN_LANGUAGE);
}

void path_of(Path *path, const Timeline *timeline, guint32 stack)
{
    FrameOrigin wanted = find_path_origin(timeline, stack);
    path->count = 0;
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        path->count += timeline_frame(timeline, node)->origin == wanted;
    int place = path->count;
    path->count = MIN(path->count, PATH_MOST);
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        if (timeline_frame(timeline, node)->origin == wanted && --place < PATH_MOST)
            path->frames[place] = timeline_frame(timeline, node);

    /* Every program has _start in its own binary, and a static one has all of libc's entry code. */
    int skipped = 0;
    while (skipped < path->count && (path->frames[skipped]->traits & TRAIT_THREAD_ENTRY))
        skipped++;
    path->count -= skipped;
    memmove(path->frames, path->frames + skipped, path->count * sizeof(const Frame *));
}

const Frame *frames_library_call(const Timeline *timeline, guint32 stack)
{
    const Frame *call = NULL;
    for (; stack; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        if (frame->origin == ORIGIN_OWN)
            return call;
        if ((frame->origin == ORIGIN_LIBRARY || frame->origin == ORIGIN_LANGUAGE) &&
            frame_is_named(frame) && !frame->is_inlined)
            call = frame;
    }
    return NULL;
}

const Frame *frames_place(const Timeline *timeline, guint32 stack)
{
    FrameOrigin wanted = find_path_origin(timeline, stack);
    while (stack && timeline_frame(timeline, stack)->origin != wanted)
        stack = timeline->nodes[stack].caller;
    return timeline_frame(timeline, stack);
}

const Frame *frames_api(const Timeline *timeline, guint32 stack)
{
    const Frame *api = &timeline->frames[0];
    for (; stack; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        if (frame->origin == ORIGIN_RUNTIME)
            api = frame;
        else if (frame->origin != ORIGIN_NOTE)
            break;
    }
    return api;
}

gboolean frames_have(const Timeline *timeline, guint32 stack, int reach, guint32 traits)
{
    for (; stack && reach-- > 0; stack = timeline->nodes[stack].caller)
        if (timeline_frame(timeline, stack)->traits & traits)
            return TRUE;
    return FALSE;
}

const char *frame_name(const Timeline *timeline, const Frame *frame)
{
    if (frame_is_named(frame))
        return timeline_name(timeline, frame->function);
    return frame->module ? path_last_part(timeline_text(timeline, frame->module)) : "unknown code";
}

char *frame_describe(const Timeline *timeline, const Frame *frame)
{
    const char *function =
        frame->function ? timeline_name(timeline, frame->function) : "unknown code";
    if (!frame->file || !frame->line)
        return g_strdup(function);
    return g_strdup_printf("%s (%s:%u)", function,
                           path_last_part(timeline_text(timeline, frame->file)), frame->line);
}
