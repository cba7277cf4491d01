#include "held-spans.h"

#include <string.h>

GHashTable *held_spans_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

static HeldSpan *copy_event(const Event *event)
{
    MarkerEvent marker = event->marker;
    const char **texts[] = {&marker.guid, &marker.provider, &marker.series, &marker.text,
                            &marker.format};
    gsize count = event->type == EVENT_LEAVE ? 0 : G_N_ELEMENTS(texts), size = 0;
    for (gsize i = 0; i < count; i++)
        size += strlen(*texts[i]) + 1;
    HeldSpan *span = g_malloc(sizeof *span + size);
    char *next = span->texts;
    for (gsize i = 0; i < count; i++) {
        const char *text = *texts[i];
        *texts[i] = next;
        next = g_stpcpy(next, text) + 1;
    }
    /* The copy may outlive the reader, whose tokens mean nothing to another. */
    marker.wording = NULL;
    span->time = event->time;
    span->is_leave = event->type == EVENT_LEAVE;
    span->marker = marker;
    return span;
}

void held_spans_add(GHashTable *spans, const Event *event)
{
    const HeldSpan *other = g_hash_table_lookup(spans, &event->marker.span_id);
    if (other && other->is_leave != (event->type == EVENT_LEAVE)) {
        g_hash_table_remove(spans, &event->marker.span_id);
        return;
    }
    HeldSpan *span = copy_event(event);
    g_hash_table_replace(spans, &span->marker.span_id, span);
}

static int compare_times(const void *a, const void *b)
{
    const HeldSpan *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

GList *held_spans_list(GHashTable *spans)
{
    return g_list_sort(g_hash_table_get_values(spans), compare_times);
}
