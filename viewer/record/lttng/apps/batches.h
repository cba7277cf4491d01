/*
 * The recorder's side of --batch: it makes the pool of buffers (libcvmarkers/batch-pool.h), and
 * writes to kernel/ what the threads have buffered and not sent. No marker is written twice.
 * Each function takes NULL, for a recording without batches.
 */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"

typedef struct Batches Batches;

/* Programs find the pool in `home`, their LTTNG_HOME, and it goes with that directory. */
Batches *batches_new(const char *home, CtfWriter *writer, GError **error);
void batches_free(Batches *batches);

/* Writes what the buffers hold now. Call it before a flush, a snapshot, and the session's stop. */
void batches_save(Batches *batches);

/*
 * Once the session has stopped, writes the batches whose threads were held up while they sent them.
 * Returns the events that were lost beyond LTTng's own count, in which a batch is one.
 */
guint64 batches_finish(Batches *batches);
