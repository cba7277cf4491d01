/*
 * Copies the streams of our kernel trace without the names of other processes, and with short
 * commands. It finds the fields by the trace's own metadata, so it covers every format version.
 */
#pragma once

#include "viewer/analysis/anonymity.h"

typedef struct RedactedTrace RedactedTrace;

/* `trace` is the directory. It borrows `redaction`. */
RedactedTrace *redacted_trace_new(const char *trace, const Redaction *redaction, GError **error);
void redacted_trace_free(RedactedTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RedactedTrace, redacted_trace_free)

typedef void (*PacketSink)(const GByteArray *packet, void *data);

/*
 * Gives each packet of a stream file to `sink`. Returns FALSE at damage, which could hide a name.
 */
gboolean redacted_trace_copy(RedactedTrace *trace, const guint8 *bytes, gsize size, PacketSink sink,
                             void *data);
