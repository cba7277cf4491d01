/*
 * One mapped file of a stream: its packets, each checked against the file's size, and its damage.
 */
#pragma once

#include "layout.h"

/* No time is later, so differences of times cannot overflow. */
#define END_OF_TIME (G_MAXINT64 / 4)

typedef struct StreamFile StreamFile;

typedef struct {
    StreamFile *file;
    const guint8 *events, *events_end;
    gint64 begin, end; /* the end is END_OF_TIME in a packet that was never finished */
    guint64 sequence_number, discarded;
    int cpu;
    guint is_cut : 1;
    guint precedes_damage : 1; /* what follows it in the file is cut off or left out */
} Packet;

struct StreamFile {
    char *name;
    GMappedFile *mapping;
    const guint8 *data;
    gsize size;
    const StreamLayout *layout; /* NULL if it has no packets */
    guint64 instance;
    GArray *packets;

    gboolean is_cut;
    const char *cause; /* of the first damage, or NULL */
    gsize damaged_at, left_out;
};

/* An empty StreamFile, in place of a file that is missing. */
StreamFile *stream_file_new(const char *name);

/* `offset` is 0, or where a packet begins: those before it are left unread. */
StreamFile *stream_file_open(const char *path, const char *name, const TraceLayout *layout,
                             gsize offset, GError **error);

/* Leaves unread the packets before the last that ends before `time`. Returns the first one's
 * offset. */
gsize stream_file_skip_to(StreamFile *file, gint64 time);
void stream_file_free(StreamFile *file);

/* These report as lost the time after the file's last packet, and the time before its first. */
void stream_file_lose_end(StreamFile *file);
void stream_file_lose_start(StreamFile *file, gint64 since, int cpu);

/* As stream_file_lose_end(), for a file that is known to lack nothing up to `time`. */
void stream_file_lose_after(StreamFile *file, gint64 time);

/*
 * Cuts a packet at a page of zeros, which could pass for events or for a batch's padding. It
 * touches each page, so it is cheap only just before they are read.
 */
void packet_end_at_zeros(Packet *packet);

void stream_file_leave_out(StreamFile *file, const guint8 *from, const guint8 *to,
                           const char *cause);

/* Adds a sentence if the file is cut or damaged. */
void stream_file_warn(const StreamFile *file, GPtrArray *warnings);
