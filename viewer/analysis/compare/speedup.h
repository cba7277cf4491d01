/* How runs of one program compare across thread counts. */
#pragma once

#include "measures.h"

typedef struct {
    guint threads;
    const Measures *measures;
    gboolean is_cut; /* --duration ended it, so it did not do the whole work */
} SpeedupRun;

enum {
    SPEEDUP_SECTION, /* "run", then "finding" and "function" for work inflation */
    SPEEDUP_THREADS,
    SPEEDUP_WALL,
    SPEEDUP_FACTOR,
    SPEEDUP_IDEAL,
    SPEEDUP_EFFICIENCY,
    SPEEDUP_CPU,
    SPEEDUP_USEFUL,
    SPEEDUP_PATTERN,
    SPEEDUP_LOST,
    SPEEDUP_FROM,
    SPEEDUP_TO,
    SPEEDUP_SUBJECT,
    SPEEDUP_EVIDENCE,
    SPEEDUP_ADVICE,
    SPEEDUP_DIRECTORY,
    SPEEDUP_COLUMNS
};

/* `runs` rise in threads, and there is at least one. The table borrows from their measures. */
Table *speedup_table(const SpeedupRun *runs, gsize count);

/* The caller frees the array. */
GPtrArray *speedup_warnings(const SpeedupRun *runs, gsize count);
