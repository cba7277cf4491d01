/* Where each event of the provider "cvmarkers" ends, according to the metadata of its trace. */
#pragma once

#include <glib.h>

typedef struct EventSizes EventSizes;

/*
 * NULL unless it can measure all that the text declares: LTTng's large header, no context, and in
 * each event a pid, a tid and then numbers, strings, arrays and sequences.
 */
EventSizes *event_sizes_parse(const char *metadata);
void event_sizes_free(EventSizes *sizes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSizes, event_sizes_free)

/* Whether each number, in the events' headers too, is padded to a multiple of its size. */
gboolean event_sizes_are_padded(const EventSizes *sizes);

typedef struct {
    gsize alignment;   /* of the first field, in bytes from the packet's start */
    gsize id_at;       /* the offset of a field "span_id" that has a fixed place, or 0 */
    gboolean is_batch; /* its last field repeats that one */
} EventShape;

/* NULL if there is no such event. */
const EventShape *event_sizes_find(const EventSizes *sizes, guint32 stream, guint32 id);

/* The size of the fields. 0 if there is no such event, or if they do not end within `room`. */
gsize event_sizes_measure(const EventSizes *sizes, guint32 stream, guint32 id, const guint8 *fields,
                          gsize room);
