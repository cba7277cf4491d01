#include "frames.h"

#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/format/pattern.h"

/* Every program has the first of these, and a static one has them all. */
static gboolean starts_threads(const Timeline *timeline, const Frame *frame)
{
    static const char *const names[] = {"_start",
                                        "__libc_start_main",
                                        "__libc_start_main_impl",
                                        "__libc_start_call_main",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "start_thread",
                                        NULL};
    return g_strv_contains(names, timeline_text(timeline, frame->function));
}

void path_of(Path *path, const Timeline *timeline, guint32 stack)
{
    FrameOrigin wanted =
        timeline_own_frame(timeline, stack)->function ? ORIGIN_OWN : ORIGIN_LIBRARY;
    path->count = 0;
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        path->count += timeline_frame(timeline, node)->origin == wanted;
    int place = path->count;
    path->count = MIN(path->count, PATH_MOST);
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        if (timeline_frame(timeline, node)->origin == wanted && --place < PATH_MOST)
            path->frames[place] = timeline_frame(timeline, node);

    int skipped = 0;
    while (skipped < path->count && starts_threads(timeline, path->frames[skipped]))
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
        if (frame->origin == ORIGIN_LIBRARY && frame_is_named(timeline, frame) &&
            !frame->is_inlined)
            call = frame;
    }
    return NULL;
}

const Frame *frames_place(const Timeline *timeline, guint32 stack)
{
    const Frame *own = timeline_own_frame(timeline, stack);
    while (!own->function && stack && timeline_frame(timeline, stack)->origin != ORIGIN_LIBRARY)
        stack = timeline->nodes[stack].caller;
    return own->function ? own : timeline_frame(timeline, stack);
}

const char *frames_api(const Timeline *timeline, guint32 stack)
{
    Text api = 0;
    for (; stack; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        if (frame->origin == ORIGIN_RUNTIME)
            api = frame->function;
        else if (frame->origin != ORIGIN_NOTE)
            break;
    }
    return timeline_text(timeline, api);
}

gboolean frames_match(const Timeline *timeline, guint32 stack, int reach,
                      const char *const *patterns)
{
    for (; stack && reach-- > 0; stack = timeline->nodes[stack].caller) {
        const Frame *frame = timeline_frame(timeline, stack);
        const char *function =
            frame_is_named(timeline, frame) ? timeline_text(timeline, frame->function) : "";
        g_autofree char *name = g_ascii_strdown(function, (gssize)strcspn(function, "("));
        const char *module = path_last_part(timeline_text(timeline, frame->module));
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (pattern_matches(*pattern, strchr(*pattern, '.') ? module : name))
                return TRUE;
    }
    return FALSE;
}

gboolean frame_is_named(const Timeline *timeline, const Frame *frame)
{
    return frame->function && !strstr(timeline_text(timeline, frame->function), "+0x");
}

const char *frame_name(const Timeline *timeline, const Frame *frame)
{
    if (frame_is_named(timeline, frame))
        return timeline_text(timeline, frame->function);
    return frame->module ? path_last_part(timeline_text(timeline, frame->module)) : "unknown code";
}

char *frame_describe(const Timeline *timeline, const Frame *frame)
{
    const char *function =
        frame->function ? timeline_text(timeline, frame->function) : "unknown code";
    if (!frame->file)
        return g_strdup(function);
    return g_strdup_printf("%s (%s:%u)", function,
                           path_last_part(timeline_text(timeline, frame->file)), frame->line);
}
