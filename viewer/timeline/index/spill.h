/* Records of one size that wait in a scratch file. A small number of them stays in memory. */
#pragma once

#include "index-file.h"

typedef struct {
    guint8 *buffer;
    gsize record_size, used, capacity; /* in bytes */
    guint64 blocks;                    /* full buffers */
    guint8 *kept; /* the first of them, which stay in memory; the rest are in the file */
    guint64 kept_blocks;
    int fd;
    GThreadPool *writer; /* one thread, which takes the page cache's work off the merge */
    GAsyncQueue *spares; /* the buffers that it has written */
    int spare_count;     /* of all that were made */
    int failure;         /* the first errno; the writer's until it has ended */
} Spill;

gboolean spill_init(Spill *spill, gsize record_size, const IndexWriter *writer, GError **error);

/* Lets the first `size` bytes stay in memory, if there is that much. It comes before any record. */
void spill_keep_in_memory(Spill *spill, gsize size);

/* It also takes a Spill that is all zero. A Spill must not move in memory until it is cleared. */
void spill_clear(Spill *spill);

/* How far to prefetch, in bytes. A reused buffer is still in the cache of the writer's core. */
enum { SPILL_AHEAD = 512 };

void spill_flush(Spill *spill);

/* The place for one more record. A failure to write shows when the records are drained. */
static inline void *spill_add(Spill *spill)
{
    if (spill->used == spill->capacity)
        spill_flush(spill);
    __builtin_prefetch(spill->buffer + MIN(spill->used + SPILL_AHEAD, spill->capacity), 1);
    spill->used += spill->record_size;
    return spill->buffer + spill->used - spill->record_size;
}

guint64 spill_count(const Spill *spill);

/* `first` is the number of records that were added before these. */
typedef void (*SpillVisitor)(const void *records, gsize count, guint64 first, void *data);

/*
 * Visits the records in blocks, from the last to the first, so that the file can shrink while the
 * index grows. With `is_parallel`, blocks that are near each other are visited at once.
 */
gboolean spill_drain(Spill *spill, gboolean is_parallel, SpillVisitor visit, void *data,
                     GError **error);
