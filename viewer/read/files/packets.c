#include "packets.h"

#include "viewer/read/direct/stream-file.h"

static gboolean has_times(const Metadata *metadata)
{
    return metadata->fields[PACKET_BITS].width > 0 &&
           metadata->fields[PACKET_BEGIN].width == sizeof(guint64) &&
           metadata->fields[PACKET_END].width == sizeof(guint64);
}

static const guint8 *next_packet(const Metadata *metadata, const guint8 *packet)
{
    return packet + metadata_read_field(metadata, PACKET_BITS, packet) / 8;
}

gboolean packets_find_range(const Metadata *metadata, const guint8 *data, gsize size,
                            PacketRange *range)
{
    if (size == 0 || !has_times(metadata) || metadata->fields[PACKET_CPU].width == 0)
        return FALSE;
    const guint8 *last = data;
    while (next_packet(metadata, last) < data + size)
        last = next_packet(metadata, last);
    guint64 cpu = metadata_read_field(metadata, PACKET_CPU, data),
            begin = metadata_read_field(metadata, PACKET_BEGIN, data),
            end = metadata_read_field(metadata, PACKET_END, last);
    if (cpu > G_MAXINT16 || begin > END_OF_TIME)
        return FALSE;
    /* lttng-crash gives the packet that was being filled no end. */
    *range = (PacketRange){.channel = metadata_read_field(metadata, PACKET_STREAM, data),
                           .cpu = (int)cpu,
                           .begin = (gint64)begin,
                           .end = end < begin ? END_OF_TIME : (gint64)MIN(end, END_OF_TIME),
                           .is_numbered = metadata->fields[PACKET_NUMBER].width > 0,
                           .first_number = metadata_read_field(metadata, PACKET_NUMBER, data),
                           .last_number = metadata_read_field(metadata, PACKET_NUMBER, last)};
    return TRUE;
}

static void add_patch(GArray *patches, const Metadata *metadata, PacketField field, gsize packet,
                      guint64 value)
{
    Patch patch = {.offset = packet + metadata->fields[field].offset,
                   .width = metadata->fields[field].width};
    for (gsize i = 0; i < patch.width; i++)
        patch.bytes[metadata->is_big_endian ? patch.width - 1 - i : i] = (guint8)(value >> 8 * i);
    g_array_append_val(patches, patch);
}

gboolean packets_count_is_stale(guint64 count, guint64 last, gsize width)
{
    return width > 0 && count < last && last - count < G_GUINT64_CONSTANT(1) << (8 * width - 1);
}

GArray *packets_list_patches(const Metadata *metadata, const guint8 *data, gsize size)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(Patch));
    guint64 discarded = 0;
    for (const guint8 *packet = data, *next; has_times(metadata) && packet < data + size;
         packet = next) {
        next = next_packet(metadata, packet);
        guint64 count = metadata_read_field(metadata, PACKET_DISCARDED, packet);
        if (packets_count_is_stale(count, discarded, metadata->fields[PACKET_DISCARDED].width))
            add_patch(patches, metadata, PACKET_DISCARDED, packet - data, discarded);
        else
            discarded = count;
        if (next == data + size)
            break;
        guint64 next_begin = metadata_read_field(metadata, PACKET_BEGIN, next);
        if (next_begin < metadata_read_field(metadata, PACKET_END, packet) &&
            next_begin > metadata_read_field(metadata, PACKET_BEGIN, packet))
            add_patch(patches, metadata, PACKET_END, packet - data, next_begin);
    }
    return patches;
}
