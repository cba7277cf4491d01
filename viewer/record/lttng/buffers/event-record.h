/*
 * The events of the provider "cvmarkers" in LTTng's packets: their sizes, according to the trace's
 * metadata, and the parts of one event, so that it can be copied to another packet.
 */
#pragma once

#include <glib.h>

#include "viewer/format/kernel-trace.h"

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

typedef struct {
    gsize start, header, fields, end; /* from the packet's start. Padding may precede the header. */
    guint64 time;
    guint32 id, pid, tid;
    gboolean has_long_header;
    const EventShape *shape;
} EventRecord;

/*
 * Whether the bytes from `start` read as an event that ends within the packet's `size` bytes.
 * `since` is the time of an earlier event, or of the packet's beginning.
 */
gboolean event_record_read(EventRecord *record, const EventSizes *sizes, const guint8 *packet,
                           gsize size, gsize start, guint64 since);

/* Appends it to `copy`, which begins with a packet's header, with the padding of its new place. */
void event_record_append(const EventRecord *record, const EventSizes *sizes, const guint8 *packet,
                         GByteArray *copy);
