#include "code-names.h"

#include <string.h>

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/format/directory.h"

static char *name_module(const char *module)
{
    if (!*module || *module == '[')
        return g_strdup(*module ? module : "[unknown code]");
    const char *version = strstr(module, ".so.");
    gsize length = version ? version - module + strlen(".so") : strlen(module);
    return g_strdup_printf("[%.*s]", (int)length, module);
}

static char *name_frame(const Timeline *timeline, const Frame *frame)
{
    return frame_is_named(frame)
               ? g_strdup(timeline_name(timeline, frame->function))
               : name_module(path_last_part(timeline_text(timeline, frame->module)));
}

static gboolean is_in_tracer(const Timeline *timeline, guint32 stack)
{
    while (stack && timeline_frame(timeline, stack)->origin != ORIGIN_TRACER)
        stack = timeline->nodes[stack].caller;
    return stack != 0;
}

char *code_name_running(const Timeline *timeline, guint32 stack)
{
    if (!stack || is_in_tracer(timeline, stack))
        return g_strdup(stack ? "[tracer]" : "[no stack]");
    /* "fetch_add" or "operator[]" from a system header says less than the function it is in. */
    while (timeline_frame(timeline, stack)->is_inlined &&
           timeline_frame(timeline, stack)->origin != ORIGIN_OWN && timeline->nodes[stack].caller)
        stack = timeline->nodes[stack].caller;
    return name_frame(timeline, timeline_frame(timeline, stack));
}

char *code_name_waiting(const Timeline *timeline, guint32 stack)
{
    const Frame *place = frames_place(timeline, stack);
    return stack ? name_frame(timeline, place->function ? place : timeline_frame(timeline, stack))
                 : NULL;
}

gboolean code_is_overhead(const Timeline *timeline, guint32 stack)
{
    if (is_in_tracer(timeline, stack))
        return TRUE;
    /* A parallel runtime calls all the work too, so look no further out than libc's caller. */
    for (guint32 node = stack; node; node = timeline->nodes[node].caller) {
        const Frame *frame = timeline_frame(timeline, node);
        if (frame->traits & TRAIT_OVERHEAD)
            return TRUE;
        if (frame->origin != ORIGIN_RUNTIME && !frame->is_inlined)
            return (frame->traits & TRAIT_PARALLEL_RUNTIME) != 0;
    }
    return FALSE;
}
