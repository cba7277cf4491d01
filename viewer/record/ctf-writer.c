#include "ctf-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "ctf-metadata.h"
#include "viewer/format/error.h"

enum {
    PACKET_SIZE = 256 << 10,
    MAX_STRING = 4096,
    MAX_EVENT = 9 + KERNEL_EVENT_MAX_FIELDS * (MAX_STRING + 1),
};

struct CtfWriter {
    char *directory;
    char *uuid;
    GPtrArray *streams;
    GError *failure;
};

struct CtfStream {
    CtfWriter *writer;
    char *path;
    int fd; /* -1 until the first packet */
    off_t written;
    PacketHeader header;
    gint64 last_time;
    gsize used; /* of `packet`, with room for the header; 0 between packets */
    guint8 packet[PACKET_SIZE + MAX_EVENT];
};

static void stream_free(void *data)
{
    CtfStream *stream = data;
    if (stream->fd >= 0)
        close(stream->fd);
    g_free(stream->path);
    g_free(stream);
}

CtfWriter *ctf_writer_new(const char *directory, GError **error)
{
    CtfWriter *writer = g_new0(CtfWriter, 1);
    writer->directory = g_strdup(directory);
    writer->uuid = g_uuid_string_random();
    writer->streams = g_ptr_array_new_with_free_func(stream_free);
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

CtfStream *ctf_writer_add_stream(CtfWriter *writer, StreamClass class, const char *name, int cpu)
{
    CtfStream *stream = g_new0(CtfStream, 1);
    stream->writer = writer;
    stream->path = g_strdup_printf("%s/%s_%d", writer->directory, name, cpu);
    stream->fd = -1;
    stream->header = (PacketHeader){
        .magic = PACKET_MAGIC, .stream_id = class, .stream_instance_id = cpu, .cpu_id = cpu};
    const char *digit = writer->uuid;
    for (gsize i = 0; i < sizeof stream->header.uuid; i++, digit += 2) {
        digit += *digit == '-';
        stream->header.uuid[i] =
            g_ascii_xdigit_value(digit[0]) << 4 | g_ascii_xdigit_value(digit[1]);
    }
    g_ptr_array_add(writer->streams, stream);
    return stream;
}

static gboolean append_packet(CtfStream *stream)
{
    if (stream->fd < 0)
        stream->fd = open(stream->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (stream->fd < 0)
        return FALSE;
    for (gsize done = 0; done < stream->used;) {
        ssize_t count = write(stream->fd, stream->packet + done, stream->used - done);
        if (count < 0)
            return FALSE;
        done += count;
    }
    stream->written += (off_t)stream->used;
    return TRUE;
}

static void begin_packet(CtfStream *stream, gint64 time)
{
    stream->last_time = MAX(stream->last_time, time);
    if (stream->used > 0)
        return;
    stream->header.timestamp_begin = stream->last_time;
    stream->used = sizeof stream->header;
}

static void end_packet(CtfStream *stream)
{
    if (stream->used == 0)
        return;
    stream->header.timestamp_end = stream->last_time;
    stream->header.content_size = stream->header.packet_size = stream->used * 8;
    memcpy(stream->packet, &stream->header, sizeof stream->header);
    if (!stream->writer->failure && !append_packet(stream)) {
        fail_errno(&stream->writer->failure, "cannot write %s", stream->path);
        /* Readers cope with a cut packet too, so it is no matter if this fails. */
        G_GNUC_UNUSED int ignored = ftruncate(stream->fd, stream->written);
    }
    stream->header.packet_seq_num++;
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
    default:
        return mempcpy(out, &value.number, sizeof value.number);
    }
}

void ctf_stream_write(CtfStream *stream, KernelEvent event, gint64 time, const CtfValue *values)
{
    const KernelEventClass *class = &kernel_event_classes[event];
    g_assert(class->stream == stream->header.stream_id);

    begin_packet(stream, time);
    guint8 *out = stream->packet + stream->used;
    *out++ = event;
    out = mempcpy(out, &stream->last_time, sizeof stream->last_time);
    for (int i = 0; class->fields[i].name; i++)
        out = put_field(out, class->fields[i].type, values[i]);
    stream->used = out - stream->packet;
    if (stream->used >= PACKET_SIZE)
        end_packet(stream);
}

/* A reader dates a loss from the end of one packet to the end of the next, whose count is higher.
 */
void ctf_stream_lose(CtfStream *stream, guint64 count, gint64 since, gint64 until)
{
    begin_packet(stream, since);
    end_packet(stream);
    stream->header.events_discarded += count;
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
