/*
 * A trace's metadata, read before babeltrace2 sees it: version 2.0.4 spins for ever on metadata
 * that is cut inside a packet, and gives no event at all from a stream that is cut.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *text;          /* TSDL or JSON, up to its last whole declaration */
    gboolean was_cut;    /* the file went on, damaged or unfinished */
    gint64 clock_offset; /* nanoseconds from the clock's origin to its zero */
    gboolean has_clock_offset;
    gboolean is_big_endian;
    /* Where a packet has its size in bits. The width is 0 if we could not tell. */
    gsize size_offset, size_width;
} Metadata;

/* Fails if nothing of it is usable. */
Metadata *metadata_parse(const guint8 *data, gsize size, GError **error);
void metadata_free(Metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, metadata_free)

/* How many bytes at the start of a stream are whole packets. */
gsize metadata_measure_stream(const Metadata *metadata, const guint8 *data, gsize size);
