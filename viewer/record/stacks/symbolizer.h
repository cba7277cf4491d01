/*
 * Names addresses on a thread of its own, so that reading a binary never holds up the perf buffers.
 * It works on one batch at a time, which is the thread's alone until it is collected.
 */
#pragma once

#include "viewer/symbols/names.h"

typedef enum { ASK_CODE, ASK_RETURN, ASK_VARIABLE } LookupKind;

typedef struct {
    Binary *binary;
    guint64 address;
    LookupKind kind;
    guint32 id; /* this and the next two are the asker's own */
    gboolean spins, is_repeated;

    /* The answer, whose texts are the batch's. `name` is NULL if the binary was overwritten. */
    GArray *frames;   /* of code: SourceFrames, innermost first */
    const char *name; /* of the variable, or of the import that is called; otherwise empty */
    guint64 offset;   /* within the variable */
    gboolean has_debug_file;
    guint32 exporter; /* the id of the first binary that exports the import, or 0 */
} Lookup;

typedef struct {
    GArray *lookups;
    GPtrArray *binaries; /* all that the program has, in the order in which they were mapped */
    const SymbolSearch *search;
    NameDetail detail;
    GStringChunk *texts;
} LookupBatch;

void lookup_batch_init(LookupBatch *batch);
void lookup_batch_clear(LookupBatch *batch);

typedef struct Symbolizer Symbolizer;

/* Its thread starts with the first batch. */
Symbolizer *symbolizer_new(void);

/* Waits for the batch in hand. */
void symbolizer_free(Symbolizer *symbolizer);

void symbolizer_submit(Symbolizer *symbolizer, LookupBatch *batch);

/* Whether the batch in hand has been answered, which ends the symbolizer's hold on it. */
gboolean symbolizer_collect(Symbolizer *symbolizer, gboolean should_wait);
