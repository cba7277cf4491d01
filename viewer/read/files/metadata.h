/*
 * A trace's metadata, read before babeltrace2 sees it: version 2.0.4 spins for ever on metadata
 * that is cut inside a packet, and gives no event at all from a stream that is cut.
 */
#pragma once

#include <glib.h>

typedef enum {
    PACKET_BITS,
    PACKET_STREAM,
    PACKET_BEGIN,
    PACKET_END,
    PACKET_NUMBER,
    PACKET_DISCARDED,
    PACKET_CPU,
    PACKET_FIELDS
} PacketField;

/* In bytes. The width is 0 if a packet has no such field, or we could not tell where. */
typedef struct {
    gsize offset, width;
} FieldPlace;

typedef struct {
    char *text;          /* TSDL or JSON, up to its last whole declaration */
    gboolean was_cut;    /* the file went on, damaged or unfinished */
    gint64 clock_offset; /* nanoseconds from the clock's origin to its zero */
    gboolean has_clock_offset;
    gboolean is_big_endian;
    FieldPlace fields[PACKET_FIELDS];
    gsize header_size; /* of a packet's header and context, as far as they could be measured */
} Metadata;

/* Fails if nothing of it is usable. */
Metadata *metadata_parse(const guint8 *data, gsize size, GError **error);
void metadata_free(Metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, metadata_free)

/* How many bytes at the start of a stream are whole packets. */
gsize metadata_measure_stream(const Metadata *metadata, const guint8 *data, gsize size);

/* Of a whole packet. A field that it lacks reads as 0. */
guint64 metadata_read_field(const Metadata *metadata, PacketField field, const guint8 *packet);
