/* The route "segment": what one thread did at one instant, with its stacks. */
#include "query.h"
#include "request.h"
#include "viewer/format/error.h"

void write_frame(Request *request, const Frame *frame)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    json_open(json, NULL, '{');
    json_text(json, "function", timeline_name(timeline, frame->function));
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

/*
 * The middle of the thread's longest segment in `state` within `time`; or without one, its start.
 */
static gint64 find_longest(const Timeline *timeline, const Thread *thread, Interval time,
                           State state)
{
    Interval longest = {time.from, time.from};
    for (guint64 i = timeline_find_segment(timeline, thread, time.from);
         i < thread->first_segment + thread->segment_count && timeline->segment_starts[i] < time.to;
         i++) {
        Interval own = timeline_segment_time(timeline, thread, i);
        if (timeline->segments[i].state == state && own.to - own.from > longest.to - longest.from)
            longest = own;
    }
    return longest.from + (longest.to - longest.from) / 2;
}

static gboolean choose_by_state(const Request *request, const Thread *thread, gint64 *at,
                                GError **error)
{
    const char *name = query_get_text(request->query, "state");
    gint64 until = *at;
    const char *const *state =
        name ? choose("state", name, state_names, sizeof *state_names, error) : NULL;
    if ((name && !state) ||
        !query_get_integer(request->query, "until", (Interval){*at, G_MAXINT64}, &until, error))
        return FALSE;
    if (state)
        *at = find_longest(request->selection.timeline, thread, (Interval){*at, until},
                           state - state_names);
    return TRUE;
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
    if (!choose_by_state(request, thread, &at, error))
        return FALSE;
    Moment moment = timeline_moment(timeline, thread, at);
    const Segment *segment = moment.segment;
    if (!segment) {
        json_cell(json, NULL, cell_unknown());
        return TRUE;
    }
    open_item(json, moment.time, 1);
    write_thread(request, "thread", thread);
    json_text(json, "state", state_names[segment->state]);
    write_cause(request, segment);
    json_cell(json, "sample_ns", moment.sample ? cell_time(moment.sample->time) : cell_unknown());
    write_stack(request, "stack", moment.stack);
    write_stack(request, "other_stack", segment->other_stack);
    json_close(json, '}');
    return TRUE;
}
