#include "redacted-trace.h"

#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"

enum { MOST_IDS = 256, MOST_FIELDS = 16 };

typedef struct {
    gboolean is_compact;
    const TsdlType *events[MOST_IDS]; /* their fields, by id */
} StreamKind;

/* What the threads that have had one id were. */
typedef struct {
    GPtrArray *kept_names; /* of those that are not anonymous */
    gboolean has_other, has_system;
} Lives;

struct RedactedTrace {
    const Redaction *redaction;
    Schema *schema;
    StreamKind streams[STREAM_CLASSES];
    GHashTable *lives;   /* by tid */
    GHashTable *aliases; /* by name */
};

static void lives_free(void *lives)
{
    g_ptr_array_unref(((Lives *)lives)->kept_names);
    g_free(lives);
}

static void list_lives(RedactedTrace *trace)
{
    const Timeline *timeline = trace->redaction->original;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        Lives *lives = g_hash_table_lookup(trace->lives, GINT_TO_POINTER(thread->tid));
        if (!lives) {
            lives = g_new(Lives, 1);
            *lives = (Lives){.kept_names = g_ptr_array_new()};
            g_hash_table_insert(trace->lives, GINT_TO_POINTER(thread->tid), lives);
        }
        lives->has_other |= trace->redaction->is_other[i];
        lives->has_system |= thread->role == ROLE_SYSTEM;
        if (trace->redaction->is_other[i])
            continue;
        g_ptr_array_add(lives->kept_names, (void *)timeline_text(timeline, thread->name));
        g_ptr_array_add(lives->kept_names, (void *)timeline_text(timeline, thread->process_name));
    }
}

static void list_events(RedactedTrace *trace)
{
    for (guint i = 0; i < trace->schema->blocks->len; i++) {
        const TsdlMember *block = &g_array_index(trace->schema->blocks, TsdlMember, i);
        guint64 id = tsdl_find_number(block->type, "id", G_MAXUINT64),
                stream = tsdl_find_number(block->type, "stream_id", G_MAXUINT64);
        const TsdlType *fields = tsdl_find_type(block->type, "fields");
        if (g_str_equal(block->name, "stream") && id < STREAM_CLASSES)
            trace->streams[id].is_compact =
                tsdl_find_type(tsdl_find_type(block->type, "event.header"), "v") != NULL;
        else if (stream < STREAM_CLASSES && id < MOST_IDS && fields &&
                 fields->kind == TSDL_STRUCT && fields->members->len <= MOST_FIELDS)
            trace->streams[stream].events[id] = fields;
    }
}

RedactedTrace *redacted_trace_new(const char *trace, const Redaction *redaction, GError **error)
{
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL), *text = NULL;
    Schema *schema =
        g_file_get_contents(path, &text, NULL, error) ? schema_parse(text, error) : NULL;
    if (!schema)
        return NULL;
    RedactedTrace *made = g_new0(RedactedTrace, 1);
    made->redaction = redaction;
    made->schema = schema;
    made->lives = g_hash_table_new_full(NULL, NULL, NULL, lives_free);
    made->aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    list_events(made);
    list_lives(made);
    return made;
}

void redacted_trace_free(RedactedTrace *trace)
{
    if (!trace)
        return;
    schema_free(trace->schema);
    g_hash_table_unref(trace->lives);
    g_hash_table_unref(trace->aliases);
    g_free(trace);
}

/* Where each field of one event lies. */
typedef struct {
    const TsdlType *type;
    const guint8 *starts[MOST_FIELDS + 1];
} Fields;

/* Without the underscore that TSDL puts before it. */
static const char *field_name(const Fields *fields, guint index)
{
    const char *name = tsdl_member(fields->type, index)->name;
    return name + (*name == '_');
}

static guint32 read_number(const Fields *fields, guint index)
{
    guint32 number = 0;
    memcpy(&number, fields->starts[index],
           MIN((gsize)(fields->starts[index + 1] - fields->starts[index]), sizeof number));
    return GUINT32_FROM_LE(number);
}

/* A sequence's length is the field before it. */
static guint64 measure_field(const Fields *fields, guint index, const guint8 *end)
{
    const TsdlType *type = tsdl_member(fields->type, index)->type;
    const char *start = (const char *)fields->starts[index];
    switch (type->kind) {
    case TSDL_INTEGER:
        return type->bits / 8;
    case TSDL_STRING:
        return strnlen(start, (const char *)end - start) + 1;
    case TSDL_ARRAY:
        return type->length * type->element->bits / 8;
    case TSDL_SEQUENCE:
        return index > 0 ? read_number(fields, index - 1) * type->element->bits / 8 : G_MAXUINT64;
    default:
        return G_MAXUINT64;
    }
}

static gboolean find_fields(const StreamKind *stream, const guint8 *at, const guint8 *end,
                            Fields *fields)
{
    guint32 id = stream->is_compact ? *at & COMPACT_ESCAPE : *at;
    gboolean is_extended = stream->is_compact && id == COMPACT_ESCAPE;
    gsize size = is_extended          ? 1 + sizeof id + sizeof(gint64)
                 : stream->is_compact ? sizeof id
                                      : 1 + sizeof(gint64);
    if (size > (gsize)(end - at))
        return FALSE;
    if (is_extended)
        memcpy(&id, at + 1, sizeof id);
    fields->type = id < MOST_IDS ? stream->events[id] : NULL;
    fields->starts[0] = at + size;
    for (guint i = 0; fields->type && i < fields->type->members->len; i++) {
        guint64 length = measure_field(fields, i, end);
        if (length > (gsize)(end - fields->starts[i]))
            return FALSE;
        fields->starts[i + 1] = fields->starts[i] + length;
    }
    return fields->type != NULL;
}

/*
 * The thread whose name a field is, or -1: prev_comm goes with prev_tid, and most others with tid.
 */
static gint64 find_owner(const Fields *fields, guint index)
{
    const char *name = field_name(fields, index);
    const char *wanted = g_str_equal(name, "prev_comm")   ? "prev_tid"
                         : g_str_equal(name, "next_comm") ? "next_tid"
                                                          : "tid";
    for (guint i = 0; i < fields->type->members->len; i++)
        if (g_str_equal(field_name(fields, i), wanted))
            return read_number(fields, i);
    return -1;
}

/* A name stays only if it is known to be one that an export shows. The idle task has the id 0. */
static void redact_name(RedactedTrace *trace, gint64 tid, char name[COMM_SIZE])
{
    const Lives *lives = g_hash_table_lookup(trace->lives, GINT_TO_POINTER(tid));
    name[COMM_SIZE - 1] = '\0';
    if (tid == 0 || !*name ||
        (lives && (!lives->has_other ||
                   g_ptr_array_find_with_equal_func(lives->kept_names, name, g_str_equal, NULL))))
        return;
    char *alias = g_hash_table_lookup(trace->aliases, name);
    if (!alias) {
        /* A reader takes the thread's role from this ending. */
        const char *ending =
            g_str_has_suffix(name, TRACER_THREAD_ENDING) ? TRACER_THREAD_ENDING : "";
        alias = g_strdup_printf("%s-%u%s",
                                role_names[lives && lives->has_system ? ROLE_SYSTEM : ROLE_OTHER],
                                g_hash_table_size(trace->aliases) + 1, ending);
        g_hash_table_insert(trace->aliases, g_strdup(name), alias);
    }
    memset(name, 0, COMM_SIZE);
    g_strlcpy(name, alias, COMM_SIZE);
}

static void copy_fields(RedactedTrace *trace, const Fields *fields, GByteArray *packet)
{
    Disclosure disclosure = trace->redaction->disclosure;
    for (guint i = 0, count = fields->type->members->len; i < count; i++) {
        const TsdlType *type = tsdl_member(fields->type, i)->type;
        /* The short command is the field after the full one. */
        guint from = i + (type->kind == TSDL_STRING && !disclosure.has_full_commands &&
                          i + 1 < count && g_str_equal(field_name(fields, i), "command"));
        guint size = fields->starts[from + 1] - fields->starts[from];
        g_byte_array_append(packet, fields->starts[from], size);
        if (type->kind == TSDL_ARRAY && size == COMM_SIZE && !disclosure.names_others)
            redact_name(trace, find_owner(fields, i), (char *)packet->data + packet->len - size);
    }
}

static gboolean copy_packet(RedactedTrace *trace, const guint8 *start, PacketHeader header,
                            GByteArray *packet)
{
    g_byte_array_set_size(packet, sizeof header);
    for (const guint8 *at = start + sizeof header, *end = start + header.content_size / 8;
         at < end;) {
        Fields fields;
        if (!find_fields(&trace->streams[header.stream_id], at, end, &fields))
            return FALSE;
        g_byte_array_append(packet, at, fields.starts[0] - at);
        copy_fields(trace, &fields, packet);
        at = fields.starts[fields.type->members->len];
    }
    header.content_size = header.packet_size = (guint64)packet->len * 8;
    memcpy(packet->data, &header, sizeof header);
    return TRUE;
}

gboolean redacted_trace_copy(RedactedTrace *trace, const guint8 *bytes, gsize size, PacketSink sink,
                             void *data)
{
    g_autoptr(GByteArray) packet = g_byte_array_new();
    PacketHeader header;
    for (gsize at = 0; at < size; at += header.packet_size / 8) {
        if (size - at < sizeof header)
            return FALSE;
        memcpy(&header, bytes + at, sizeof header);
        if (header.magic != PACKET_MAGIC || header.stream_id >= STREAM_CLASSES ||
            header.content_size / 8 < sizeof header || header.content_size > header.packet_size ||
            header.packet_size / 8 > size - at || !copy_packet(trace, bytes + at, header, packet))
            return FALSE;
        sink(packet, data);
    }
    return TRUE;
}
