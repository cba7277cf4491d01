/*
 * Keeps kernel/ within a size. The trace is cut into chunks of an eighth of it, and the oldest are
 * removed. Each chunk has its own definitions and begins with a state dump, so what is
 * left is a recording at every moment.
 */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"

typedef struct Chunks Chunks;

/* It borrows `writer`, which has no stream yet, and comes before any marker is recorded. */
Chunks *chunks_new(CtfWriter *writer, guint64 size);
void chunks_free(Chunks *chunks);

/* Dates the chunk that was begun last, the first too, once its state dump is written. */
void chunks_begin(Chunks *chunks, gint64 time);

gboolean chunks_is_cut_due(const Chunks *chunks);
void chunks_drop_oldest(Chunks *chunks);

/* Whether chunks_drop_oldest() would drop anything from `time` on. */
gboolean chunks_would_drop(const Chunks *chunks, gint64 time);

/* When the oldest chunk began. */
gint64 chunks_since(const Chunks *chunks);

/* The chunks as they were at one moment. It needs nothing else, so any thread can save it. */
typedef struct {
    GArray *parts;
    gint64 stamp, since;
} Excerpt;

gboolean chunks_excerpt(const Chunks *chunks, Excerpt *excerpt, GError **error);
void excerpt_clear(Excerpt *excerpt);

/* Writes it as an ordinary trace. `markers_since` is SupervisorResult.complete_since. */
gboolean excerpt_save(const Excerpt *excerpt, CtfWriter *writer, gint64 markers_since,
                      GError **error);
