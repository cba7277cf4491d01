#include "event-record.h"

#include <string.h>

#include "viewer/format/tsdl.h"

enum { MOST_ELEMENTS = 1 << 20 };

typedef struct {
    enum { FIXED, LENGTH, STRING, SEQUENCE } kind; /* a sequence follows its LENGTH */
    gsize size;                                    /* of a sequence's element */
    gsize alignment;
} Field;

typedef struct {
    EventShape shape;
    guint count;
    Field fields[];
} Declaration;

struct EventSizes {
    GHashTable *events; /* of Declaration, by key_of() */
    gboolean is_padded;
};

static void *key_of(guint32 stream, guint32 id)
{
    return GUINT_TO_POINTER(stream << 16 | id);
}

/* In bytes, or 0 if it is no number of whole bytes. */
static gsize size_of_number(const TsdlType *type)
{
    gboolean is_number = type->kind == TSDL_INTEGER || type->kind == TSDL_REAL;
    return is_number && type->bits % 8 == 0 ? type->bits / 8 : 0;
}

static gboolean is_word(const TsdlMember *member, const char *name)
{
    return g_str_equal(member->name, name) && member->type->kind == TSDL_INTEGER &&
           member->type->bits == 32;
}

/* LTTng can put an empty structure before a sequence, for its alignment. */
static gboolean is_padding(const TsdlType *type)
{
    return type->kind == TSDL_STRUCT && type->members->len == 0;
}

static gboolean mark_length(Declaration *event, const TsdlType *fields, guint sequence)
{
    guint i = sequence - 1;
    while (is_padding(tsdl_member(fields, i)->type))
        i--;
    event->fields[i].kind = LENGTH;
    return i > 1 && is_word(tsdl_member(fields, i), tsdl_member(fields, sequence)->type->selector);
}

static gboolean plan_field(Declaration *event, const TsdlType *fields, guint i)
{
    const TsdlType *type = tsdl_member(fields, i)->type;
    Field *field = &event->fields[i];
    *field = (Field){FIXED, size_of_number(type->element ? type->element : type),
                     tsdl_byte_alignment(type)};
    switch (type->kind) {
    case TSDL_STRING:
        field->kind = STRING;
        return TRUE;
    case TSDL_SEQUENCE:
        field->kind = SEQUENCE;
        return field->size && mark_length(event, fields, i);
    case TSDL_ARRAY:
        field->size *= type->length;
        return field->size && type->length <= MOST_ELEMENTS;
    default:
        return field->size || is_padding(type);
    }
}

static gsize find_span_id(const Declaration *event, const TsdlType *fields)
{
    gsize at = 0;
    for (guint i = 0; i < event->count && event->fields[i].kind == FIXED; i++) {
        at = tsdl_align(at, event->fields[i].alignment);
        if (g_str_equal(tsdl_member(fields, i)->name, "span_id") &&
            event->fields[i].size == sizeof(guint64))
            return at;
        at += event->fields[i].size;
    }
    return 0;
}

static gboolean plan_event(EventSizes *sizes, const TsdlType *block)
{
    const char *name = tsdl_find_value(block, "name");
    const TsdlType *fields = tsdl_find_type(block, "fields");
    guint64 id = tsdl_find_number(block, "id", G_MAXUINT64);
    guint64 stream = tsdl_find_number(block, "stream_id", 0);
    if (!name || !g_str_has_prefix(name, "cvmarkers:") || MAX(id, stream) >= G_MAXUINT16 ||
        tsdl_find_type(block, "context") || !fields || fields->kind != TSDL_STRUCT ||
        fields->members->len < 2 || !is_word(tsdl_member(fields, 0), "pid") ||
        !is_word(tsdl_member(fields, 1), "tid"))
        return FALSE;
    guint count = fields->members->len;
    Declaration *event = g_malloc0(sizeof *event + count * sizeof(Field));
    g_hash_table_insert(sizes->events, key_of(stream, id), event);
    for (event->count = 0; event->count < count; event->count++)
        if (!plan_field(event, fields, event->count) || !event->fields[event->count].alignment)
            return FALSE;
    event->shape = (EventShape){tsdl_byte_alignment(fields), find_span_id(event, fields),
                                g_str_equal(tsdl_member(fields, count - 1)->name, "end_id")};
    /* The pid shows whether the tracer pads. */
    sizes->is_padded |= event->fields[0].alignment > 1;
    return event->shape.alignment && (event->shape.id_at || !event->shape.is_batch);
}

static gboolean has_large_header(const TsdlType *stream)
{
    const TsdlType *id = tsdl_find_type(tsdl_find_type(stream, "event.header"), "id");
    return id && id->bits == 16 && !tsdl_find_type(stream, "event.context");
}

EventSizes *event_sizes_parse(const char *metadata)
{
    g_autoptr(Schema) schema = schema_parse(metadata, NULL);
    if (!schema)
        return NULL;
    g_autoptr(EventSizes) sizes = g_new0(EventSizes, 1);
    sizes->events = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < schema->blocks->len; i++) {
        const TsdlMember *block = &g_array_index(schema->blocks, TsdlMember, i);
        if ((g_str_equal(block->name, "stream") && !has_large_header(block->type)) ||
            (g_str_equal(block->name, "event") && !plan_event(sizes, block->type)))
            return NULL;
    }
    return g_steal_pointer(&sizes);
}

void event_sizes_free(EventSizes *sizes)
{
    if (!sizes)
        return;
    g_hash_table_unref(sizes->events);
    g_free(sizes);
}

gboolean event_sizes_are_padded(const EventSizes *sizes)
{
    return sizes->is_padded;
}

static const Declaration *find_declaration(const EventSizes *sizes, guint32 stream, guint32 id)
{
    return MAX(stream, id) <= G_MAXUINT16 ? g_hash_table_lookup(sizes->events, key_of(stream, id))
                                          : NULL;
}

const EventShape *event_sizes_find(const EventSizes *sizes, guint32 stream, guint32 id)
{
    const Declaration *event = find_declaration(sizes, stream, id);
    return event ? &event->shape : NULL;
}

static guint64 measure_field(const Field *field, const guint8 *bytes, gsize room, guint32 *length)
{
    if (field->kind == LENGTH && room >= sizeof *length)
        memcpy(length, bytes, sizeof *length);
    if (field->kind == STRING)
        return strnlen((const char *)bytes, room) + 1;
    return field->kind == SEQUENCE ? (guint64)*length * field->size : field->size;
}

gsize event_sizes_measure(const EventSizes *sizes, guint32 stream, guint32 id, const guint8 *fields,
                          gsize room)
{
    const Declaration *event = find_declaration(sizes, stream, id);
    guint64 size = 0;
    guint32 length = 0;
    for (guint i = 0; event && i < event->count && size <= room; i++) {
        size = tsdl_align(size, event->fields[i].alignment);
        if (size <= room)
            size += measure_field(&event->fields[i], fields + size, room - size, &length);
    }
    return size <= room ? size : 0;
}

/*
 * LTTng's large event header is a 16-bit id and the low 32 bits of the time. Its long form is
 * ESCAPE, a 32-bit id and the whole time.
 */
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
