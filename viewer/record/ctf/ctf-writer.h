/*
 * record/ctf: writes a recording's kernel/ as a CTF 1.8 trace, with the events of kernel-trace.h.
 *
 * A stream collects its events in one packet of 256 KiB, and its times never go backwards. Its file
 * only ever grows by whole packets, so a killed recorder leaves a readable trace. After a failed
 * write, such as on a full disk, all further writes are dropped. Threads may write the scheduler's
 * events to different streams at once.
 *
 * A ring's trace is in numbered chunks, and a stream has a part in each: the file NAME_CPU.CHUNK.
 * To a reader each part is a stream of its own. The reason is that babeltrace2 2.0 orders the
 * packets of one stream's files by their time alone, and packets of definitions can have the same
 * time.
 */
#pragma once

#include "viewer/format/kernel-trace.h"

typedef struct CtfWriter CtfWriter;
typedef struct CtfStream CtfStream;

typedef struct {
    const void *data;
    guint32 count; /* of guint64; at most 2048 */
} CtfWords;

typedef union {
    gint64 number;
    const char *text;
    const CtfWords *words;
} CtfValue;

CtfWriter *ctf_writer_new(const char *directory, GError **error);

/* For more streams in a trace that has its metadata. `packet` is of that trace. */
CtfWriter *ctf_writer_extend(const char *directory, const PacketHeader *packet);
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

/* The first failure to write, or NULL. */
const GError *ctf_writer_failure(const CtfWriter *writer);

/* Its errno, or 0. */
int ctf_writer_failure_number(const CtfWriter *writer);

/* The events that such streams have lost, in dropped chunks too. */
guint64 ctf_writer_lost(const CtfWriter *writer, StreamClass class);

/* The bytes of all that is kept, whether written or not yet. */
guint64 ctf_writer_size(const CtfWriter *writer);

/* The same of one chunk, where 0 is the oldest that is kept. */
guint64 ctf_writer_chunk_size(const CtfWriter *writer, guint place);

/* Has the trace written in chunks. It comes before the first stream. */
void ctf_writer_use_chunks(CtfWriter *writer);

/*
 * Begins the next chunk, and returns the time for its definitions: after every use of the last
 * chunk's. An event that uses one of its own is raised to a later time, if need be.
 */
gint64 ctf_writer_cut(CtfWriter *writer, gint64 earliest);

/* Removes the oldest chunk's files, in the order that their streams were added. */
void ctf_writer_drop_chunk(CtfWriter *writer);

/* What a stream held of one chunk when it was opened. It outlasts the writer and the file. */
typedef struct {
    char *name;
    int fd;
    guint64 size;
} CtfPart;

/* Flushes, and gives the CtfParts of all streams but one, each stream's in order. */
GArray *ctf_writer_open_parts(CtfWriter *writer, const CtfStream *except, GError **error);

/* The second takes the header that the first has read. Each fails for a cut or damaged packet. */
gboolean ctf_part_read_header(const CtfPart *part, guint64 at, PacketHeader *header);
gboolean ctf_stream_copy_packet(CtfStream *stream, const CtfPart *part, guint64 at,
                                const PacketHeader *header);

/* Adds another writer's parts to this one's trace, each stream's as one file. */
gboolean ctf_writer_join(CtfWriter *writer, const GArray *parts, GError **error);

/* The chunk that the stream writes to. It can be turned to any that it still has. */
guint ctf_stream_chunk(const CtfStream *stream);
gboolean ctf_stream_has_chunk(const CtfStream *stream, guint chunk);
void ctf_stream_turn_to(CtfStream *stream, guint chunk);

/*
 * `values` follow the event's fields. A time before the stream's last is raised to it. The short
 * form, which has no names, is taken if it fits and they are not needed.
 */
void ctf_stream_write(CtfStream *stream, KernelEvent event, gint64 time, gboolean needs_names,
                      const CtfValue *values);

/*
 * Notes a loss of `count` events up to `until`, from `since` or the stream's last event if later.
 */
void ctf_stream_lose(CtfStream *stream, guint64 count, gint64 since, gint64 until);

#define CTF_WRITE(stream, event, time, ...) CTF_WRITE_NAMED(stream, event, time, FALSE, __VA_ARGS__)
#define CTF_WRITE_NAMED(stream, event, time, needs_names, ...)                                     \
    ctf_stream_write(stream, event, time, needs_names, (const CtfValue[]){__VA_ARGS__})
/* clang-format off */
#define NUMBER(value) {.number = (gint64)(value)}
#define TEXT(value) {.text = (value)}
#define WORDS(data, count) {.words = &(CtfWords){data, count}}
/* clang-format on */
