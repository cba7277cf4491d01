/* The route "segment": what one thread did at one instant, with its stacks. */
#include "query.h"
#include "request.h"
#include "viewer/format/error.h"

void write_frame(Request *request, const Frame *frame)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    json_open(json, NULL, '{');
    json_text(json, "function", timeline_text(timeline, frame->function));
    json_cell(json, "module", cell_name(timeline_text(timeline, frame->module)));
    json_cell(json, "file", cell_name(timeline_text(timeline, frame->file)));
    json_cell(json, "line", cell_if(frame->line > 0, cell_integer(frame->line)));
    json_cell(json, "inlined", cell_boolean(frame->is_inlined));
    json_cell(json, "own", cell_boolean(frame->origin == ORIGIN_OWN));
    json_close(json, '}');
}

static void write_stack(Request *request, const char *key, guint32 stack)
{
    const Timeline *timeline = request->selection.timeline;
    json_open(&request->json, key, '[');
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        write_frame(request, timeline_frame(timeline, node));
    json_close(&request->json, ']');
}

static const Sample *find_nearest_sample(const Timeline *timeline, guint32 thread, Interval within,
                                         gint64 time)
{
    const Sample *samples = timeline->samples, *later = NULL;
    gsize middle = timeline_find_sample(timeline, time);
    for (gsize i = middle; !later && i < timeline->sample_count && samples[i].time <= within.to;
         i++)
        later = samples[i].thread == thread ? &samples[i] : NULL;
    gint64 earliest = later ? MAX(within.from, time - (later->time - time)) : within.from;
    for (gsize i = middle; i-- > 0 && samples[i].time >= earliest;)
        if (samples[i].thread == thread)
            return &samples[i];
    return later;
}

gboolean route_segment(Request *request, GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    gint64 number = -1, at = -1;
    if (!query_get_integer(request->query, "thread",
                           (Interval){0, (gint64)timeline->thread_count - 1}, &number, error) ||
        !query_get_integer(request->query, "at", (Interval){0, G_MAXINT64}, &at, error))
        return FALSE;
    if (number < 0 || at < 0)
        return fail_usage(error, "expected thread and at");

    Json *json = &request->json;
    const Thread *thread = &timeline->threads[number];
    if (at < thread->start || at >= thread->end) {
        json_cell(json, NULL, cell_unknown());
        return TRUE;
    }
    guint64 index = timeline_find_segment(timeline, thread, at);
    const Segment *segment = &timeline->segments[index];
    Interval time = timeline_segment_time(timeline, thread, index);
    const Sample *sample =
        segment->state == STATE_EXECUTION ? find_nearest_sample(timeline, number, time, at) : NULL;
    open_item(json, time, 1);
    write_thread(request, "thread", thread);
    json_text(json, "state", state_names[segment->state]);
    write_cause(request, segment);
    json_cell(json, "sample_ns", sample ? cell_time(sample->time) : cell_unknown());
    write_stack(request, "stack", sample ? sample->stack : segment->stack);
    write_stack(request, "other_stack", segment->other_stack);
    json_close(json, '}');
    return TRUE;
}
