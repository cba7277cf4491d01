/* The records that a thread has added since the last look, as a batch that stands alone. */
#pragma once

#include <glib.h>

#include "libcvmarkers/batch-pool.h"

typedef struct {
    guint32 dropped; /* the units left out, by which its span id is higher */
    guint32 size;    /* even, so that the units make whole words */
    guint32 units[CV_SLOT_UNITS + 1];
} BatchTail;

/* Copies the units from `from` to `end`, after the earlier records that they depend on. */
void batch_tail_cut(BatchTail *tail, const guint32 *units, guint32 from, guint32 end);
