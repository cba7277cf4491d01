/* One event in a packet of LTTng's: finding its parts, and copying it to another packet. */
#pragma once

#include "event-sizes.h"
#include "viewer/format/kernel-trace.h"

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
