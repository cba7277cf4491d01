/*
 * Names addresses on a thread of its own, so that reading a binary never holds up the perf rings.
 * It works on one inquiry at a time, which is the thread's alone until it is collected.
 */
#pragma once

#include "viewer/symbols/names.h"

typedef enum { ASK_CODE, ASK_RETURN, ASK_VARIABLE } QuestionKind;

typedef struct {
    Binary *binary;
    guint64 address;
    QuestionKind kind;
    guint32 id; /* this and the next two are the asker's own */
    gboolean spins, is_repeated;

    /* The answer, whose texts are the inquiry's. `name` is NULL if the binary was overwritten. */
    GArray *frames;   /* of code: SourceFrames, innermost first */
    const char *name; /* of the variable, or of the import that is called; otherwise empty */
    guint64 offset;   /* within the variable */
    guint32 exporter; /* the id of the first binary that exports the import, or 0 */
} Question;

typedef struct {
    GArray *questions;
    GPtrArray *binaries; /* all that the program has, in the order in which they were mapped */
    char *const *symbol_path;
    NameDetail detail;
    GStringChunk *texts;
} Inquiry;

void inquiry_init(Inquiry *inquiry);
void inquiry_clear(Inquiry *inquiry);

typedef struct Namer Namer;

/* Its thread starts with the first inquiry. */
Namer *namer_new(void);

/* Waits for the inquiry in hand. */
void namer_free(Namer *namer);

void namer_submit(Namer *namer, Inquiry *inquiry);

/* Whether the inquiry in hand has been answered, which ends the namer's hold on it. */
gboolean namer_collect(Namer *namer, gboolean should_wait);
