/*
 * One CPU's circular buffer of an LTTng-UST channel, read straight from its file.
 *
 * The file begins with a description of its own layout, which LTTng publishes for lttng-crash. That
 * tool gives up at a sub-buffer with nothing whole in it, and cannot read beside a running program.
 *
 * A position counts the bytes ever reserved. A writer reserves, writes and commits, and a
 * sub-buffer is finished once all of it is committed. So one that a dead writer has reserved in is
 * never finished: LTTng's consumer stops before it, and the writers do when they come round to it.
 */
#pragma once

#include "event-record.h"

typedef struct LttngBuffer LttngBuffer;

/*
 * NULL if it is not a buffer, or not yet, or is foreign: of a version that we cannot read. It stays
 * readable after its file is removed.
 */
LttngBuffer *lttng_buffer_open(const char *path, gboolean is_known_release, gboolean *is_foreign);
void lttng_buffer_free(LttngBuffer *buffer);

/* The writers' position, which moves with every event. */
gulong lttng_buffer_position(const LttngBuffer *buffer);

/* A position also moves without an event, when a session starts on a running process. */
gboolean lttng_buffer_ends_with_event(const LttngBuffer *buffer, gulong position);

/* Whether all that was reserved before `position` is committed. */
gboolean lttng_buffer_is_settled(const LttngBuffer *buffer, gulong position);

/* Whether the writers are half a buffer past an unfinished sub-buffer, and which. */
gboolean lttng_buffer_find_obstacle(const LttngBuffer *buffer, gulong *position);

/* Whether they have reached the last sub-buffer before it, and may be losing events. */
gboolean lttng_buffer_is_blocked(const LttngBuffer *buffer);

/* Whether its consumer should have written more than so many packets. */
gboolean lttng_buffer_has_finished_more(const LttngBuffer *buffer, guint64 packets);

typedef struct {
    guint unfinished; /* sub-buffers with holes */
    guint cut;        /* those of them that are lost from their first hole on */
    guint doubted;    /* events in the others that are left out, because they might be holes */
    guint uncounted;  /* full buffers of an unknown release that end in one, and tell no count */
} HoleCosts;

typedef struct {
    GPtrArray *packets;    /* each begins with a PacketHeader; the oldest first */
    gint64 complete_since; /* 0 if it begins with the buffer's first packet */
    HoleCosts costs;
    gsize sub_buffer_size;
} BufferContents;

/*
 * Copies what is not consumed or overwritten. Holes from `position` on are not counted. Without
 * `sizes`, no sub-buffer is repaired.
 */
void lttng_buffer_copy(const LttngBuffer *buffer, gulong position, const EventSizes *sizes,
                       BufferContents *contents);

/* The events that found no room, so far. 0 with a release that we do not know. */
guint64 lttng_buffer_count_discarded(const LttngBuffer *buffer);

/* Writers skip a closed buffer at once, and count no loss. FALSE with an unknown release. */
gboolean lttng_buffer_set_closed(LttngBuffer *buffer, gboolean is_closed);

/* For a stopped session. Destroying one waits for ever unless its buffers are empty. */
void lttng_buffer_mark_consumed(LttngBuffer *buffer);
