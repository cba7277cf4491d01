/*
 * LTTng's large event header is a 16-bit id and the low 32 bits of the time. Its long form is
 * ESCAPE, a 32-bit id and the whole time.
 */
#include "event-record.h"

#include <string.h>

#include "viewer/format/tsdl.h"

enum { ESCAPE = G_MAXUINT16, PID_LIMIT = 1 << 22 };

/* Where the parts of a header are. */
typedef struct {
    gsize short_id, long_id, time, end;
} Places;

static gsize place(const EventSizes *sizes, gsize at, gsize alignment)
{
    return event_sizes_are_padded(sizes) ? tsdl_align(at, alignment) : at;
}

static Places place_header(const EventSizes *sizes, gsize start, gboolean is_long)
{
    Places at = {.short_id = place(sizes, start, sizeof(guint16))};
    gsize time_size = is_long ? sizeof(guint64) : sizeof(guint32);
    at.long_id = place(sizes, at.short_id + sizeof(guint16), time_size);
    at.time = is_long ? place(sizes, at.long_id + sizeof(guint32), time_size) : at.long_id;
    at.end = at.time + time_size;
    return at;
}

static gboolean read_header(EventRecord *record, const EventSizes *sizes, const guint8 *packet,
                            gsize size, guint64 since)
{
    Places at = place_header(sizes, record->start, FALSE);
    if (at.end > size)
        return FALSE;
    guint16 id;
    guint32 low_time;
    memcpy(&id, packet + at.short_id, sizeof id);
    memcpy(&low_time, packet + at.time, sizeof low_time);
    record->id = id;
    record->time = since + (guint32)(low_time - since);
    record->has_long_header = id == ESCAPE;
    if (record->has_long_header) {
        at = place_header(sizes, record->start, TRUE);
        if (at.end > size)
            return FALSE;
        memcpy(&record->id, packet + at.long_id, sizeof record->id);
        memcpy(&record->time, packet + at.time, sizeof record->time);
    }
    record->header = at.short_id;
    record->fields = at.end;
    return record->time >= since;
}

gboolean event_record_read(EventRecord *record, const EventSizes *sizes, const guint8 *packet,
                           gsize size, gsize start, guint64 since)
{
    guint32 stream = ((const PacketHeader *)packet)->stream_id;
    *record = (EventRecord){.start = start};
    if (!read_header(record, sizes, packet, size, since) ||
        !(record->shape = event_sizes_find(sizes, stream, record->id)))
        return FALSE;
    record->fields = tsdl_align(record->fields, record->shape->alignment);
    if (record->fields > size)
        return FALSE;
    const guint8 *fields = packet + record->fields;
    record->end = record->fields +
                  event_sizes_measure(sizes, stream, record->id, fields, size - record->fields);
    if (record->end == record->fields)
        return FALSE;
    memcpy(&record->pid, fields, sizeof record->pid);
    memcpy(&record->tid, fields + sizeof record->pid, sizeof record->tid);
    return MIN(record->pid, record->tid) > 0 && MAX(record->pid, record->tid) < PID_LIMIT;
}

void event_record_append(const EventRecord *record, const EventSizes *sizes, const guint8 *packet,
                         GByteArray *copy)
{
    gsize start = copy->len;
    Places at = place_header(sizes, start, record->has_long_header);
    gsize fields = tsdl_align(at.end, record->shape->alignment);
    g_byte_array_set_size(copy, fields);
    memset(copy->data + start, 0, fields - start);
    memcpy(copy->data + at.short_id, packet + record->header, sizeof(guint16));
    if (record->has_long_header) {
        memcpy(copy->data + at.long_id, &record->id, sizeof record->id);
        memcpy(copy->data + at.time, &record->time, sizeof record->time);
    } else {
        memcpy(copy->data + at.time, &(guint32){(guint32)record->time}, sizeof(guint32));
    }
    g_byte_array_append(copy, packet + record->fields, record->end - record->fields);
}
