/* A stream file's packets, as far as Metadata can find their fields, in a trace of any tracer. */
#pragma once

#include "metadata.h"

/* What a file's whole packets say of it. Times are on the raw clock. */
typedef struct {
    guint64 channel; /* its stream class */
    int cpu;
    gint64 begin, end;
    gboolean is_numbered, is_perfs;
    guint64 first_number, last_number;
} PacketRange;

/* `size` is that of the whole packets. Returns FALSE if they do not tell their CPU and times. */
gboolean packets_find_range(const Metadata *metadata, const guint8 *data, gsize size,
                            PacketRange *range);

/* Bytes to be written over a field. */
typedef struct {
    gsize offset, width;
    guint8 bytes[sizeof(guint64)];
} Patch;

/*
 * The Patches that babeltrace2 needs. It refuses a packet that ends after the next one begins, as
 * those of old LTTng do. It takes a count of discarded events that is lower than the last one,
 * which racing threads can leave, for one that has wrapped.
 */
GArray *packets_list_patches(const Metadata *metadata, const guint8 *data, gsize size);

/* Whether a count of `width` bytes has gone down from `last`, rather than up or around. */
gboolean packets_count_is_stale(guint64 count, guint64 last, gsize width);
