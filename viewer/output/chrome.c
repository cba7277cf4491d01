/*
 * The Trace Event format. Complete events on one thread must nest, so they carry the states. Spans
 * may overlap, so each is an asynchronous pair with an id of its own.
 */
#include "export.h"
#include "json-writer.h"
#include "viewer/analysis/segment-walk.h"

static void open_event(Json *json, const char *phase, const char *name, const Thread *thread)
{
    json->breaks_line = TRUE;
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", thread->pid);
    json_integer(json, "tid", thread->tid);
}

static void write_name(Json *json, const char *kind, const Thread *thread, const char *name)
{
    if (!*name)
        return;
    open_event(json, "M", kind, thread);
    json_open(json, "args", '{');
    json_text(json, "name", name);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_if_known(Json *json, const char *key, const char *text)
{
    if (text && *text)
        json_text(json, key, text);
}

static void write_segment(Json *json, const Timeline *timeline, const SegmentWalk *walk)
{
    const Segment *segment = walk->segment;
    const WaitSite *site = &timeline->sites[segment->site];
    const Thread *other = timeline_thread(timeline, segment->other);
    open_event(json, "X", state_names[segment->state], walk->thread);
    json_text(json, "cat", "state");
    json_thousandths(json, "ts", walk->time.from);
    json_thousandths(json, "dur", walk->time.to - walk->time.from);
    json_open(json, "args", '{');
    if (segment->core >= 0)
        json_integer(json, "core", segment->core);
    write_if_known(json, "api", timeline_text(timeline, site->api));
    write_if_known(json, "object", timeline_text(timeline, timeline->objects[site->object].name));
    write_if_known(json, "function",
                   timeline_text(timeline, timeline_own_frame(timeline, segment->stack)->function));
    write_if_known(json, "cause", cause_names[segment->cause]);
    if (other)
        json_integer(json, segment->cause == CAUSE_DISPLACED ? "preemptor_tid" : "waker_tid",
                     other->tid);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_marker_event(Json *json, const Selection *selection, const Marker *marker,
                               const char *phase, gint64 time)
{
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[marker->channel];
    open_event(json, phase, timeline_text(timeline, marker->text),
               &timeline->threads[channel->thread]);
    json_text(json, "cat", marker_type_names[marker->type]);
    json_thousandths(json, "ts", time);
    if (marker_has_duration(marker))
        json_integer(json, "id", marker - timeline->markers + 1);
    else
        json_text(json, "s", "t");
    json_open(json, "args", '{');
    json_text(json, "provider", selection->channels[marker->channel].provider);
    json_text(json, "series", timeline_text(timeline, channel->series));
    json_integer(json, "category", marker->category);
    json_text(json, "importance", cv_importance_name(marker->importance));
    json_integer(json, "tid", timeline->threads[channel->thread].tid);
    if (marker->is_open)
        json_cell(json, "open", cell_boolean(TRUE));
    json_close(json, '}');
    json_close(json, '}');
}

void export_chrome(FILE *out, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_text(&json, "displayTimeUnit", "ns");
    json_open(&json, "traceEvents", '[');
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (i == 0 || thread->pid != selection_thread(selection, i - 1)->pid)
            write_name(&json, "process_name", thread,
                       timeline_text(timeline, thread->process_name));
        write_name(&json, "thread_name", thread, timeline_text(timeline, thread->name));
    }
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk) && !ferror(out);)
        write_segment(&json, timeline, &walk);
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++) {
        if (!selection_has_marker(selection, marker))
            continue;
        write_marker_event(&json, selection, marker, marker_has_duration(marker) ? "b" : "i",
                           marker->start);
        if (marker_has_duration(marker))
            write_marker_event(&json, selection, marker, "e", marker->start + marker->duration);
    }
    json_close(&json, ']');
    json_close(&json, '}');
    fputc('\n', out);
}
