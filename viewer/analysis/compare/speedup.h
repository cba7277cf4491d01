/* How runs of one program compare across thread counts. */
#pragma once

#include "measures.h"

typedef struct {
    guint threads;
    const Measures *measures;
    gboolean is_cut; /* --duration ended it, so it did not do the whole work */
} ScaleRun;

enum {
    SCALE_SECTION, /* "run", then "finding" and "function" for work inflation */
    SCALE_THREADS,
    SCALE_WALL,
    SCALE_SPEEDUP,
    SCALE_IDEAL,
    SCALE_EFFICIENCY,
    SCALE_CPU,
    SCALE_USEFUL,
    SCALE_PATTERN,
    SCALE_LOST,
    SCALE_FROM,
    SCALE_TO,
    SCALE_SUBJECT,
    SCALE_EVIDENCE,
    SCALE_ADVICE,
    SCALE_DIRECTORY,
    SCALE_COLUMNS
};

/* `runs` rise in threads, and there is at least one. The table borrows from their measures. */
Table *scale_table(const ScaleRun *runs, gsize count);

/* The caller frees the array. */
GPtrArray *scale_warnings(const ScaleRun *runs, gsize count);
