#include "window.h"

#include "held-spans.h"
#include "inner-ids.h"
#include "spans.h"

struct Window {
    Merge *merge;
    gint64 complete_since; /* on the raw clock; G_MAXINT64 until the first window event */
    GHashTable *early;     /* the HeldSpans from before the markers begin */
};

Window *window_new(Merge *merge)
{
    Window *window = g_new(Window, 1);
    *window = (Window){merge, G_MAXINT64, held_spans_new()};
    return window;
}

void window_free(Window *window)
{
    if (!window)
        return;
    g_hash_table_unref(window->early);
    g_free(window);
}

/* A flight recording that is still in chunks has a window event in each, and the oldest counts. */
static void widen(Window *window, const WindowEvent *event)
{
    Merge *merge = window->merge;
    merge->origin = merge->has_begun ? MIN(merge->origin, event->begin) : event->begin;
    merge->has_begun = TRUE;
    window->complete_since = MIN(window->complete_since, event->markers_begin);
    merge->facts.markers_from = MAX(window->complete_since - merge->origin, 0);
    merge->facts.has_overwritten_markers = window->complete_since > 0;
}

static void hold_back(Window *window, const Event *event)
{
    if (event->type == EVENT_LEAVE || marker_type_has_duration(event->marker.type))
        held_spans_add(window->early, event);
}

/*
 * The oldest chunk begins with events that the recorder had not yet written when it listed the
 * threads.
 */
static gboolean has_lasting_effect(EventType type)
{
    static const EventType types[] = {EVENT_FORK,   EVENT_TASK,        EVENT_PROVIDER, EVENT_DEVICE,
                                      EVENT_MODULE, EVENT_LOCATION,    EVENT_SYMBOL,   EVENT_STACK,
                                      EVENT_OBJECT, EVENT_OBJECT_NAME, EVENT_SITE,     EVENT_PLACE};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i] == type)
            return TRUE;
    return FALSE;
}

gboolean window_take(Window *window, const Event *event)
{
    const Merge *merge = window->merge;
    gint64 markers_begin = merge->origin + merge->facts.markers_from;
    switch (event->type) {
    case EVENT_WINDOW:
        widen(window, &event->window);
        return TRUE;
    case EVENT_LOSS:
        return event->loss.until <=
               (event->loss.kind == LOSS_MARKERS ? markers_begin : merge->origin);
    case EVENT_MARKER:
    case EVENT_LEAVE:
        if (event->time < markers_begin)
            hold_back(window, event);
        return event->time < markers_begin;
    default:
        return event->time < merge->origin && !has_lasting_effect(event->type);
    }
}

/* Without its leave, a span is known to be open only if nothing since its enter was overwritten. */
static void settle(Window *window, const HeldSpan *span)
{
    Merge *merge = window->merge;
    gboolean was_left = spans_has_leave(merge->spans, span->marker.span_id);
    gint64 time = merge->facts.markers_from;
    gint32 pid = inner_ids_outer_pid(merge->tasks.inner_ids, &span->marker, time);
    gboolean is_alive = tasks_find_process(&merge->tasks, pid, time) != NULL;
    if (was_left || (is_alive && span->time >= window->complete_since))
        spans_add_cut(merge->spans, &span->marker);
}

void window_finish(Window *window)
{
    g_autoptr(GList) all = held_spans_list(window->early);
    for (GList *link = all; link; link = link->next)
        if (!((const HeldSpan *)link->data)->is_leave)
            settle(window, link->data);
}
