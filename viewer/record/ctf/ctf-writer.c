#include "ctf-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "ctf-metadata.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"

enum {
    PACKET_SIZE = 256 << 10,
    MAX_STRING = 4096,
    MAX_EVENT = 16 + KERNEL_EVENT_MAX_FIELDS * (MAX_STRING + 1),
};

struct CtfWriter {
    char *directory;
    char *uuid;
    GPtrArray *streams;
    GError *failure;
    _Atomic int failure_number; /* the thread that sets it sets `failure` */
    _Atomic guint64 lost[STREAM_CLASSES];
    gboolean has_chunks;
    guint first_chunk, last_chunk;
    guint8 ids[KERNEL_EVENTS];
    gboolean uses_definitions[KERNEL_EVENTS];
    gint64 first_use; /* the earliest time for an event that uses the last chunk's definitions */
    gint64 last_use;  /* the latest time at which one was defined or used */
};

typedef struct {
    guint64 written, packets, lost;
    gint64 last_time;
} Part;

struct CtfStream {
    CtfWriter *writer;
    char *name;
    guint number; /* among the writer's */
    GQueue parts; /* from the writer's first chunk to its last */
    guint chunk;  /* that it writes to */
    Part *part;   /* of that chunk */
    int fd;       /* of that part; -1 until its next packet */
    PacketHeader header;
    gint64 clock; /* the last time that a reader of this packet has seen */
    gsize used;   /* of `packet`, with room for the header; 0 between packets */
    guint8 packet[PACKET_SIZE + MAX_EVENT];
};

static void close_file(CtfStream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}

static void stream_free(void *data)
{
    CtfStream *stream = data;
    close_file(stream);
    g_queue_clear_full(&stream->parts, g_free);
    g_free(stream->name);
    g_free(stream);
}

/* Takes `uuid`. */
static CtfWriter *writer_new(const char *directory, char *uuid)
{
    CtfWriter *writer = g_new0(CtfWriter, 1);
    writer->directory = g_strdup(directory);
    writer->uuid = uuid;
    for (KernelEvent event = 0; event < KERNEL_EVENTS; event++)
        writer->ids[event] = kernel_event_id(event);
    writer->streams = g_ptr_array_new_with_free_func(stream_free);
    return writer;
}

CtfWriter *ctf_writer_extend(const char *directory, const PacketHeader *packet)
{
    GString *uuid = g_string_new(NULL);
    for (gsize i = 0; i < sizeof packet->uuid; i++)
        g_string_append_printf(uuid, "%02x", packet->uuid[i]);
    return writer_new(directory, g_string_free(uuid, FALSE));
}

CtfWriter *ctf_writer_new(const char *directory, GError **error)
{
    CtfWriter *writer = writer_new(directory, g_uuid_string_random());
    gint64 offset = MAX(clock_read(CLOCK_REALTIME) - clock_now(), 0);
    if (!ctf_metadata_save(directory, writer->uuid, offset, error))
        g_clear_pointer(&writer, ctf_writer_free);
    return writer;
}

void ctf_writer_free(CtfWriter *writer)
{
    if (!writer)
        return;
    g_ptr_array_unref(writer->streams);
    g_clear_error(&writer->failure);
    g_free(writer->uuid);
    g_free(writer->directory);
    g_free(writer);
}

/* Takes `name`. */
static CtfStream *add_stream(CtfWriter *writer, StreamClass class, char *name, guint32 cpu)
{
    CtfStream *stream = g_new0(CtfStream, 1);
    stream->writer = writer;
    stream->name = name;
    stream->number = writer->streams->len;
    for (guint chunk = writer->first_chunk; chunk <= writer->last_chunk; chunk++)
        g_queue_push_tail(&stream->parts, stream->part = g_new0(Part, 1));
    stream->chunk = writer->last_chunk;
    stream->fd = -1;
    stream->header = (PacketHeader){.magic = PACKET_MAGIC, .stream_id = class, .cpu_id = cpu};
    const char *digit = writer->uuid;
    for (gsize i = 0; i < sizeof stream->header.uuid; i++, digit += 2) {
        digit += *digit == '-';
        stream->header.uuid[i] =
            g_ascii_xdigit_value(digit[0]) << 4 | g_ascii_xdigit_value(digit[1]);
    }
    g_ptr_array_add(writer->streams, stream);
    return stream;
}

CtfStream *ctf_writer_add_stream(CtfWriter *writer, StreamClass class, const char *name, int cpu)
{
    return add_stream(writer, class, g_strdup_printf("%s_%d", name, cpu), cpu);
}

static char *path_of(const CtfStream *stream, guint chunk)
{
    const char *directory = stream->writer->directory;
    return stream->writer->has_chunks ? g_strdup_printf("%s/%s.%u", directory, stream->name, chunk)
                                      : g_build_filename(directory, stream->name, NULL);
}

static gboolean append_packet(CtfStream *stream)
{
    if (stream->fd < 0) {
        g_autofree char *path = path_of(stream, stream->chunk);
        int mode = stream->part->written ? O_APPEND : O_CREAT | O_EXCL;
        stream->fd = open(path, O_WRONLY | O_CLOEXEC | mode, 0666);
    }
    if (stream->fd < 0)
        return FALSE;
    for (gsize done = 0; done < stream->used;) {
        ssize_t count = write(stream->fd, stream->packet + done, stream->used - done);
        if (count < 0)
            return FALSE;
        done += count;
    }
    stream->part->written += stream->used;
    return TRUE;
}

static void begin_packet(CtfStream *stream, gint64 time)
{
    stream->part->last_time = MAX(stream->part->last_time, time);
    if (stream->used > 0)
        return;
    stream->header.timestamp_begin = stream->clock = stream->part->last_time;
    stream->used = sizeof stream->header;
}

static void end_packet(CtfStream *stream)
{
    if (stream->used == 0)
        return;
    stream->header.timestamp_end = stream->part->last_time;
    stream->header.content_size = stream->header.packet_size = stream->used * 8;
    stream->header.stream_instance_id = (guint64)stream->chunk << 16 | stream->number;
    stream->header.packet_seq_num = stream->part->packets++;
    stream->header.events_discarded = stream->part->lost;
    memcpy(stream->packet, &stream->header, sizeof stream->header);
    if (!stream->writer->failure_number && !append_packet(stream)) {
        if (atomic_compare_exchange_strong(&stream->writer->failure_number, &(int){0}, errno))
            fail_errno(&stream->writer->failure, "cannot write %s/%s", stream->writer->directory,
                       stream->name);
        /* Readers cope with a cut packet too, so it is no matter if this fails. */
        G_GNUC_UNUSED int ignored = ftruncate(stream->fd, (off_t)stream->part->written);
    }
    stream->used = 0;
}

static guint8 *put_field(guint8 *out, FieldType type, CtfValue value)
{
    gint32 narrow = (gint32)value.number;
    switch (type) {
    case FIELD_INT32:
        return mempcpy(out, &narrow, sizeof narrow);
    case FIELD_COMM:
        memset(out, 0, COMM_SIZE);
        memcpy(out, value.text, strnlen(value.text, COMM_SIZE - 1));
        return out + COMM_SIZE;
    case FIELD_STRING:
        out = mempcpy(out, value.text, strnlen(value.text, MAX_STRING));
        *out = '\0';
        return out + 1;
    case FIELD_WORDS:
        out = mempcpy(out, &value.words->count, sizeof value.words->count);
        return mempcpy(out, value.words->data, value.words->count * sizeof(guint64));
    default:
        return mempcpy(out, &value.number, sizeof value.number);
    }
}

static gboolean fits_short_form(const KernelField *field, const CtfValue *value)
{
    for (; field->name; field++, value++)
        if (field->type != FIELD_COMM && (guint64)value->number >> 8 * field->short_size != 0)
            return FALSE;
    return TRUE;
}

/* The packet has room for the whole word. */
static guint8 *put_short_field(guint8 *out, guint size, CtfValue value)
{
    guint32 word = G_BYTE_ORDER == G_LITTLE_ENDIAN ? (guint64)value.number
                                                   : (guint64)value.number << (32 - 8 * size);
    memcpy(out, &word, sizeof word);
    return out + size;
}

static guint8 *put_header(CtfStream *stream, guint32 id)
{
    gboolean is_little = G_BYTE_ORDER == G_LITTLE_ENDIAN;
    guint8 *out = stream->packet + stream->used;
    gint64 time = stream->part->last_time, since = time - stream->clock;
    stream->clock = time;
    if (!stream_is_compact(stream->header.stream_id)) {
        *out++ = id;
    } else if (id >= COMPACT_ESCAPE || since >> COMPACT_TIME_BITS) {
        *out++ = is_little ? COMPACT_ESCAPE : COMPACT_ESCAPE << (8 - COMPACT_ID_BITS);
        out = mempcpy(out, &id, sizeof id);
    } else {
        guint32 low = time & ((1 << COMPACT_TIME_BITS) - 1);
        guint32 word = is_little ? id | low << COMPACT_ID_BITS : id << COMPACT_TIME_BITS | low;
        return mempcpy(out, &word, sizeof word);
    }
    return mempcpy(out, &time, sizeof time);
}

void ctf_stream_write(CtfStream *stream, KernelEvent event, gint64 time, gboolean needs_names,
                      const CtfValue *values)
{
    const KernelEventClass *class = &kernel_event_classes[event];
    g_assert(class->stream == stream->header.stream_id);

    CtfWriter *writer = stream->writer;
    gboolean is_use = writer->uses_definitions[event];
    begin_packet(stream, is_use ? MAX(time, writer->first_use) : time);
    if (is_use || class->stream == STREAM_SYMBOLS)
        writer->last_use = MAX(writer->last_use, stream->part->last_time);
    gboolean is_short =
        class->has_short_form && !needs_names && fits_short_form(class->fields, values);
    guint8 *out = put_header(stream, writer->ids[event] + is_short);
    for (int i = 0; class->fields[i].name; i++)
        out = is_short ? put_short_field(out, class->fields[i].short_size, values[i])
                       : put_field(out, class->fields[i].type, values[i]);
    stream->used = out - stream->packet;
    if (stream->used >= PACKET_SIZE)
        end_packet(stream);
}

/* A reader dates a loss from the end of one packet to the end of the next, which counts it. */
void ctf_stream_lose(CtfStream *stream, guint64 count, gint64 since, gint64 until)
{
    begin_packet(stream, since);
    end_packet(stream);
    stream->part->lost += count;
    stream->writer->lost[stream->header.stream_id] += count;
    begin_packet(stream, until);
    end_packet(stream);
}

void ctf_writer_flush(CtfWriter *writer)
{
    for (guint i = 0; i < writer->streams->len; i++)
        end_packet(writer->streams->pdata[i]);
}

gboolean ctf_writer_finish(CtfWriter *writer, const char *markers, GError **error)
{
    ctf_writer_flush(writer);
    if (writer->failure) {
        g_propagate_error(error, g_error_copy(writer->failure));
        return FALSE;
    }
    gint64 offset;
    return !ctf_metadata_find_offset(markers, &offset) ||
           ctf_metadata_save(writer->directory, writer->uuid, offset, error);
}

const GError *ctf_writer_failure(const CtfWriter *writer)
{
    return writer->failure;
}

int ctf_writer_failure_number(const CtfWriter *writer)
{
    return writer->failure_number;
}

guint64 ctf_writer_lost(const CtfWriter *writer, StreamClass class)
{
    return writer->lost[class];
}

guint64 ctf_writer_size(const CtfWriter *writer)
{
    guint64 size = 0;
    for (guint i = 0; i < writer->streams->len; i++) {
        const CtfStream *stream = writer->streams->pdata[i];
        size += stream->used;
        for (const GList *link = stream->parts.head; link; link = link->next)
            size += ((const Part *)link->data)->written;
    }
    return size;
}

guint64 ctf_writer_chunk_size(const CtfWriter *writer, guint place)
{
    guint64 size = 0;
    for (guint i = 0; i < writer->streams->len; i++) {
        CtfStream *stream = writer->streams->pdata[i];
        const Part *part = g_queue_peek_nth(&stream->parts, place);
        size += part->written + (part == stream->part ? stream->used : 0);
    }
    return size;
}

static gboolean refers_to_definitions(const KernelEventClass *class)
{
    static const char *const references[] = {"site", "stack", "object", NULL};
    for (const KernelField *field = class->fields; field->name; field++)
        if (g_strv_contains(references, field->name))
            return class->stream != STREAM_SYMBOLS;
    return FALSE;
}

void ctf_writer_use_chunks(CtfWriter *writer)
{
    g_assert(writer->streams->len == 0);
    writer->has_chunks = TRUE;
    for (int event = 0; event < KERNEL_EVENTS; event++)
        writer->uses_definitions[event] = refers_to_definitions(&kernel_event_classes[event]);
}

guint ctf_stream_chunk(const CtfStream *stream)
{
    return stream->chunk;
}

gboolean ctf_stream_has_chunk(const CtfStream *stream, guint chunk)
{
    return chunk >= stream->writer->first_chunk;
}

void ctf_stream_turn_to(CtfStream *stream, guint chunk)
{
    if (chunk == stream->chunk)
        return;
    end_packet(stream);
    close_file(stream);
    stream->chunk = chunk;
    stream->part = g_queue_peek_nth(&stream->parts, chunk - stream->writer->first_chunk);
}

gint64 ctf_writer_cut(CtfWriter *writer, gint64 earliest)
{
    writer->last_chunk++;
    for (guint i = 0; i < writer->streams->len; i++) {
        CtfStream *stream = writer->streams->pdata[i];
        Part next = {.last_time = stream->part->last_time};
        g_queue_push_tail(&stream->parts, g_memdup2(&next, sizeof next));
        ctf_stream_turn_to(stream, writer->last_chunk);
    }
    gint64 stamp = MAX(writer->last_use + 1, earliest);
    writer->first_use = writer->last_use = stamp + 1;
    return stamp;
}

void ctf_writer_drop_chunk(CtfWriter *writer)
{
    g_assert(writer->first_chunk < writer->last_chunk);
    for (guint i = 0; i < writer->streams->len; i++) {
        CtfStream *stream = writer->streams->pdata[i];
        g_autofree char *path = path_of(stream, writer->first_chunk);
        unlink(path);
        g_free(g_queue_pop_head(&stream->parts));
    }
    writer->first_chunk++;
}

static void part_clear(void *data)
{
    CtfPart *part = data;
    close(part->fd);
    g_free(part->name);
}

static gboolean open_part(GArray *parts, CtfStream *stream, guint chunk, GError **error)
{
    const Part *part = g_queue_peek_nth(&stream->parts, chunk - stream->writer->first_chunk);
    if (part->written == 0)
        return TRUE;
    g_autofree char *path = path_of(stream, chunk);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", path);
    g_array_append_vals(parts, &(CtfPart){g_strdup(stream->name), fd, part->written}, 1);
    return TRUE;
}

GArray *ctf_writer_open_parts(CtfWriter *writer, const CtfStream *except, GError **error)
{
    ctf_writer_flush(writer);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(CtfPart));
    g_array_set_clear_func(parts, part_clear);
    for (guint i = 0; i < writer->streams->len; i++)
        for (guint chunk = writer->first_chunk; chunk <= writer->last_chunk; chunk++)
            if (writer->streams->pdata[i] != except &&
                !open_part(parts, writer->streams->pdata[i], chunk, error))
                return NULL;
    return g_steal_pointer(&parts);
}

gboolean ctf_part_read_header(const CtfPart *part, guint64 at, PacketHeader *header)
{
    return pread(part->fd, header, sizeof *header, (off_t)at) == sizeof *header &&
           header->magic == PACKET_MAGIC && header->packet_size / 8 >= sizeof *header &&
           header->packet_size / 8 <= PACKET_SIZE + MAX_EVENT;
}

static gboolean copy_packet(CtfStream *stream, const CtfPart *part, guint64 at,
                            const PacketHeader *header, guint64 lost_before)
{
    end_packet(stream);
    if (pread(part->fd, stream->packet, header->packet_size / 8, (off_t)at) !=
        (ssize_t)(header->packet_size / 8))
        return FALSE;
    begin_packet(stream, (gint64)header->timestamp_begin);
    stream->part->last_time = (gint64)header->timestamp_end;
    stream->part->lost = lost_before + header->events_discarded;
    stream->used = header->packet_size / 8;
    end_packet(stream);
    return TRUE;
}

gboolean ctf_stream_copy_packet(CtfStream *stream, const CtfPart *part, guint64 at,
                                const PacketHeader *header)
{
    return copy_packet(stream, part, at, header, 0);
}

static gboolean append_part(CtfStream *stream, const CtfPart *part)
{
    guint64 lost_before = stream->part->lost;
    PacketHeader header;
    for (guint64 at = 0; at < part->size && !stream->writer->failure; at += header.packet_size / 8)
        if (!ctf_part_read_header(part, at, &header) ||
            !copy_packet(stream, part, at, &header, lost_before))
            return FALSE;
    return TRUE;
}

gboolean ctf_writer_join(CtfWriter *writer, const GArray *parts, GError **error)
{
    CtfStream *stream = NULL;
    for (guint i = 0; i < parts->len; i++) {
        const CtfPart *part = &g_array_index(parts, CtfPart, i);
        PacketHeader first;
        gboolean ok = ctf_part_read_header(part, 0, &first);
        if (ok && (!stream || !g_str_equal(stream->name, part->name)))
            stream = add_stream(writer, first.stream_id, g_strdup(part->name), first.cpu_id);
        if (!ok || !append_part(stream, part))
            return fail(error, "the ring's files of %s are damaged", part->name);
    }
    return TRUE;
}
