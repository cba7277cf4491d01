/*
 * record/lttng/buffers: reads LTTng's buffers straight from their files, without the daemon. That
 * gives a ring's snapshots, and the markers that the consumer cannot reach after a kill.
 *
 * A BufferSet is the buffers of one session: one for each CPU, for each user whose programs it
 * records (lttng-buffer.h). A writer that dies inside a marker call leaves a hole in a sub-buffer.
 * The events around it are kept where they can be proved whole (packet-repair.h), and appended to
 * the trace on disk (trace-append.h). All that is left out is counted for the warnings.
 *
 * The program can write to this memory at any time, so every offset in it is checked, and a packet
 * is copied before it is read. Saving copies one CPU's buffer at a time.
 */
#pragma once

#include "lttng-buffer.h"

#define MARKER_CHANNEL "markers"

/*
 * A second channel with the alerts alone. Its events are never read: the supervisor only checks
 * whether its write position has moved.
 */
#define ALERT_CHANNEL "alerts"

typedef struct BufferSet BufferSet;

/* `root` is the session's shared memory path. */
BufferSet *buffer_set_new(const char *root);
void buffer_set_free(BufferSet *set);

/* Finds the buffers that have appeared, and says whether there are any at all. */
gboolean buffer_set_update(BufferSet *set);

/* Whether some of them are of a layout that we cannot read. */
gboolean buffer_set_is_foreign(const BufferSet *set);

/* Adds a line if they are foreign, or of a release of LTTng that we do not know. */
void buffer_set_describe_doubts(const BufferSet *set, GString *warnings);

guint64 buffer_set_count_discarded(const BufferSet *set);

/* See lttng_buffer_set_closed(). Says whether there are marker buffers, and it worked on all. */
gboolean buffer_set_set_closed(BufferSet *set, gboolean is_closed);

/* Removes from `directory` the traces that declare no marker event. */
void buffer_set_remove_unused(const BufferSet *set, const char *directory);

/* Whether there has been an alert since the last call. */
gboolean buffer_set_take_alert(BufferSet *set);

/* Since when an unfinished sub-buffer has stood in the writers' way, or 0. Call it regularly. */
gint64 buffer_set_obstructed_since(BufferSet *set);

/* Whether writers have come up against such a sub-buffer. */
gboolean buffer_set_is_blocked(const BufferSet *set);

/* For a drained session: whether packets are missing. The consumer reports no failed write. */
gboolean buffer_set_has_consumer_failed(const BufferSet *set, const char *directory);

typedef struct {
    gint64 complete_since; /* 0 if nothing was consumed or overwritten */
    HoleCosts costs;
    gsize sub_buffer_size;
} Saved;

/*
 * Adds the markers that the buffers hold to the traces in `directory`, where the consumer would
 * have put them, and adds to `saved`. The consumer must not be writing there.
 */
gboolean buffer_set_save(BufferSet *set, const char *directory, Saved *saved, GError **error);

/* A consumer that ends with its daemon writes the last markers, but not their declarations. */
void buffer_set_save_metadata(const BufferSet *set, const char *directory);

/* The same, for the traces whose metadata has grown since the last call. */
void buffer_set_save_new_metadata(BufferSet *set, const char *directory);

/* See lttng_buffer_mark_consumed(). */
void buffer_set_mark_consumed(BufferSet *set);

/* Whether no program with markers has ever joined. */
gboolean buffer_set_is_unused(const BufferSet *set);
