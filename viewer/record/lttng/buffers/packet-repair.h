/* Makes a valid packet of an LTTng sub-buffer in which writers have left holes. */
#pragma once

#include "event-record.h"
#include "viewer/format/kernel-trace.h"

typedef struct {
    const guint8 *bytes; /* a copy, which begins with a valid PacketHeader */
    gsize size;          /* as far as it was reserved */
    gsize whole;         /* where the first hole is; 0 if the header was in it */
    gsize missing;       /* how much was reserved and never committed */
    guint64 until;       /* no event is later */
} TornPacket;

/*
 * Returns the header and the events that were committed, and adds to `doubted` the number of those
 * left out because they might not have been. NULL if the bytes do not agree with the counts.
 */
GByteArray *packet_repair(const TornPacket *torn, const EventSizes *sizes, guint *doubted);
