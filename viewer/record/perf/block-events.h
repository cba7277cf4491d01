/* Turns the block layer's perf records into events of kernel/. */
#pragma once

#include "tracepoints.h"
#include "viewer/record/ctf/ctf-writer.h"

typedef struct {
    const Tracepoints *tracepoints;
    CtfStream *symbols;
    gint64 start;
    GHashTable *named; /* the devices whose names were written */
} BlockEvents;

/* Passes over a record that is not a disk's. */
void block_events_translate(const BlockEvents *block, const Record *record, CtfStream *stream);
