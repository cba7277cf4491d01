/*
 * Writes kernel/. A stream's file only ever grows by whole packets, so a killed recorder leaves a
 * readable trace. After a failed write, such as on a full disk, all further writes are dropped.
 */
#pragma once

#include "viewer/format/kernel-trace.h"

typedef struct CtfWriter CtfWriter;
typedef struct CtfStream CtfStream;

typedef union {
    gint64 number;
    const char *text;
} CtfValue;

CtfWriter *ctf_writer_new(const char *directory, GError **error);
void ctf_writer_free(CtfWriter *writer);

/* The writer owns the stream. Its file is NAME_CPU. */
CtfStream *ctf_writer_add_stream(CtfWriter *writer, StreamClass class, const char *name, int cpu);

/* Writes the packets in progress, in the order that their streams were added. */
void ctf_writer_flush(CtfWriter *writer);

/*
 * Flushes, and gives the clock the offset of the LTTng trace below `markers`. Each tracer measures
 * its own, and a difference of microseconds would make babeltrace2 misorder events.
 */
gboolean ctf_writer_finish(CtfWriter *writer, const char *markers, GError **error);

/* `values` follow the event's fields. A time before the stream's last is raised to it. */
void ctf_stream_write(CtfStream *stream, KernelEvent event, gint64 time, const CtfValue *values);

/* Notes that `count` events were lost from the stream's last event, or `since` if later, to
 * `until`. */
void ctf_stream_lose(CtfStream *stream, guint64 count, gint64 since, gint64 until);

#define CTF_WRITE(stream, event, time, ...)                                                        \
    ctf_stream_write(stream, event, time, (const CtfValue[]){__VA_ARGS__})
/* clang-format off */
#define NUMBER(value) {.number = (gint64)(value)}
#define TEXT(value) {.text = (value)}
/* clang-format on */
