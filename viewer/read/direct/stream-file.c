#include "stream-file.h"

#include <string.h>

#include "viewer/read/files/packets.h"

#define CUT_HEADER "a packet's header is cut"

/*
 * Any page of zeros holds an aligned block. Undamaged events never have LEAST_ZEROS zero bytes in a
 * row.
 */
enum { ZERO_BLOCK = 2048, LEAST_ZEROS = 64 };

static Packet *last_packet(const StreamFile *file)
{
    guint count = file->packets->len;
    return count ? &g_array_index(file->packets, Packet, count - 1) : NULL;
}

/* The start of the next packet after `at`, or the end of the file. */
static const guint8 *find_next(const StreamFile *file, const TraceLayout *trace, const guint8 *at)
{
    const guint8 *end = file->data + file->size;
    const guint8 *next = memmem(at + 1, end - at - 1, trace->signature, sizeof trace->signature);
    return next ? next : end;
}

/* Each of these returns what is wrong, or NULL. */
static const char *check_identity(const StreamFile *file, const TraceLayout *trace,
                                  const guint8 *at, const StreamLayout **stream)
{
    gsize room = file->data + file->size - at;
    if (memcmp(at, trace->signature, MIN(room, sizeof trace->signature)) != 0)
        return "no packet of this trace begins there";
    if (room < trace->header_size)
        return CUT_HEADER;
    *stream = trace_layout_find_stream(trace, number_read(&trace->stream_id, at));
    if (!*stream || (file->layout && file->layout != *stream))
        return "a packet belongs to another stream";
    return room < (*stream)->packet_header_size ? CUT_HEADER : NULL;
}

static const char *read_description(const StreamFile *file, const StreamLayout *stream,
                                    const guint8 *at, Packet *packet)
{
    guint64 begin = number_read(&stream->begin, at), end = number_read(&stream->end, at),
            cpu = number_read(&stream->cpu, at);
    /* lttng-crash gives the packet that was being filled no end. */
    end = end == 0 && begin > 0 ? END_OF_TIME : end;
    if (begin > end || end > END_OF_TIME || cpu > G_MAXINT16)
        return "a packet has an impossible time or CPU";
    packet->begin = (gint64)begin;
    packet->end = (gint64)end;
    packet->cpu = (int)cpu;
    packet->sequence_number = number_read(&stream->sequence_number, at);
    packet->discarded = number_read(&stream->discarded, at);
    const Packet *last = last_packet(file);
    if (last && packets_count_is_stale(packet->discarded, last->discarded,
                                       (64 - stream->discarded.shift) / 8))
        packet->discarded = last->discarded;
    return last && packet->sequence_number <= last->sequence_number && packet->begin <= last->begin
               ? "a packet is out of order"
               : NULL;
}

static const char *add_packet(StreamFile *file, const TraceLayout *trace, const guint8 **place)
{
    const guint8 *at = *place, *end = file->data + file->size;
    const StreamLayout *stream = NULL;
    Packet packet = {.file = file};
    const char *cause = check_identity(file, trace, at, &stream);
    if (cause || (cause = read_description(file, stream, at, &packet)))
        return cause;

    guint64 room = end - at, content = (guint64)number_read(&stream->content_size, at) / 8,
            size = (guint64)number_read(&stream->packet_size, at) / 8;
    if (content < stream->packet_header_size || size < content ||
        (size > room && find_next(file, trace, at) != end))
        return "a packet has an impossible size";
    packet.events = at + stream->packet_header_size;
    packet.events_end = at + MIN(content, room);
    packet.is_cut = content > room;
    packet.precedes_damage = file->is_cut = size > room;
    if (!file->layout)
        file->instance = number_read(&trace->instance, at);
    file->layout = stream;
    g_array_append_val(file->packets, packet);
    *place += MIN(size, room);
    return NULL;
}

static void find_packets(StreamFile *file, const TraceLayout *trace, gsize offset)
{
    for (const guint8 *at = file->data + offset; at < file->data + file->size;) {
        const char *cause = add_packet(file, trace, &at);
        if (!cause)
            continue;
        const guint8 *next = find_next(file, trace, at);
        stream_file_leave_out(file, at, next, cause);
        stream_file_lose_end(file);
        at = next;
    }
}

StreamFile *stream_file_new(const char *name)
{
    StreamFile *file = g_new(StreamFile, 1);
    *file =
        (StreamFile){.name = g_strdup(name), .packets = g_array_new(FALSE, FALSE, sizeof(Packet))};
    return file;
}

StreamFile *stream_file_open(const char *path, const char *name, const TraceLayout *layout,
                             gsize offset, GError **error)
{
    GMappedFile *mapping = g_mapped_file_new(path, FALSE, error);
    if (!mapping)
        return NULL;
    StreamFile *file = stream_file_new(name);
    file->mapping = mapping;
    file->data = (const guint8 *)g_mapped_file_get_contents(mapping);
    file->size = g_mapped_file_get_length(mapping);
    if (file->size > offset)
        find_packets(file, layout, offset);
    return file;
}

gsize stream_file_skip_to(StreamFile *file, gint64 time)
{
    if (file->packets->len == 0)
        return 0;
    guint count = 0;
    while (count + 1 < file->packets->len &&
           g_array_index(file->packets, Packet, count + 1).end < time)
        count++;
    g_array_remove_range(file->packets, 0, count);
    return g_array_index(file->packets, Packet, 0).events - file->layout->packet_header_size -
           file->data;
}

void stream_file_free(StreamFile *file)
{
    g_array_unref(file->packets);
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
    g_free(file->name);
    g_free(file);
}

void stream_file_lose_end(StreamFile *file)
{
    if (last_packet(file))
        last_packet(file)->precedes_damage = TRUE;
}

void stream_file_lose_after(StreamFile *file, gint64 time)
{
    const Packet *last = last_packet(file);
    if (last && !last->precedes_damage && time > last->end)
        g_array_append_vals(file->packets,
                            &(Packet){.file = file,
                                      .begin = time,
                                      .end = time,
                                      .cpu = last->cpu,
                                      .sequence_number = last->sequence_number + 1,
                                      .discarded = last->discarded},
                            1);
    stream_file_lose_end(file);
}

void stream_file_lose_start(StreamFile *file, gint64 since, int cpu)
{
    Packet empty = {
        .file = file, .begin = since, .end = since, .cpu = cpu, .precedes_damage = TRUE};
    if (!last_packet(file) || since < g_array_index(file->packets, Packet, 0).begin)
        g_array_prepend_val(file->packets, empty);
}

static const guint8 *find_zeros(const Packet *packet)
{
    static const guint8 zeros[ZERO_BLOCK];
    const guint8 *data = packet->file->data;
    gsize start = packet->events - data, end = packet->events_end - data;
    for (gsize at = (start / ZERO_BLOCK + 1) * ZERO_BLOCK; at + LEAST_ZEROS <= end;
         at += ZERO_BLOCK)
        if (memcmp(data + at, zeros, MIN(end - at, ZERO_BLOCK)) == 0)
            return data + at;
    return NULL;
}

void packet_end_at_zeros(Packet *packet)
{
    const guint8 *zeros = packet->events ? find_zeros(packet) : NULL;
    if (!zeros)
        return;
    while (zeros > packet->events && !zeros[-1])
        zeros--;
    stream_file_leave_out(packet->file, zeros, packet->events_end, "there are only zeros");
    packet->events_end = zeros;
    packet->is_cut = packet->precedes_damage = TRUE;
}

void stream_file_leave_out(StreamFile *file, const guint8 *from, const guint8 *to,
                           const char *cause)
{
    gsize at = from - file->data;
    if (!file->cause || at < file->damaged_at) {
        file->cause = cause;
        file->damaged_at = at;
    }
    file->left_out += to - from;
}

void stream_file_warn(const StreamFile *file, GPtrArray *warnings)
{
    if (file->cause)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%s is damaged at byte %zu, where %s: %s%zu of %zu bytes are "
                            "left out.",
                            file->name, file->damaged_at, file->cause,
                            file->damaged_at + file->left_out == file->size ? "its last " : "",
                            file->left_out, file->size));
    if (file->is_cut)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s is cut short at byte %zu: it is read up to the cut.",
                                        file->name, file->size));
}
