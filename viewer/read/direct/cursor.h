/* Reads the events and the losses of one stream in order. It never goes back in time. */
#pragma once

#include "stream-file.h"

/* The room that cursor_take() may need for texts of fixed size, which it copies. */
enum { CURSOR_TEXT_ROOM = DIALECT_MAX_FIELDS * (LAYOUT_MAX_TEXT + 1) };

/*
 * The first place in the trace that has a marker's texts. Its address is the token that markers
 * with the same texts share, which spares the merge a lookup of each text.
 */
typedef struct {
    const EventLayout *layout;
    const guint8 *bytes;
    gsize size;
} Wording;

enum { WORDING_BITS = 12 };

typedef struct {
    gint64 time; /* of what comes next */

    Wording *wordings; /* recent ones, by hash; all cursors share the 2^WORDING_BITS */
    const StreamLayout *layout;
    GArray *packets; /* of Packet, from all of the stream's files */
    guint next_packet;
    const Packet *packet;
    gint64 packet_end; /* these two are the packet's */
    int cpu;
    const guint8 *at, *end;
    const guint8 *header;     /* these two are the next event's; its payload is at `at` */
    const EventLayout *event; /* NULL: a loss comes next */
    guint64 clock;
    LossEvent losses[2];
    guint loss_count;
} Cursor;

/* Takes a file's packets. A stream's files come in order, and all before cursor_advance(). */
void cursor_add_file(Cursor *cursor, const StreamFile *file);
void cursor_clear(Cursor *cursor);

/* Moves to what comes next. Returns FALSE at the end. */
gboolean cursor_advance(Cursor *cursor);

/*
 * Decodes the current event or loss into `*event`, and advances. It increments `*event`, unless we
 * have no use for the event. Returns FALSE at the end. The event's texts are in the file or at
 * `*texts`, which moves past them.
 */
gboolean cursor_take(Cursor *cursor, Event **event, char **texts);
