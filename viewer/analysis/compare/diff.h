/* What changed between two recordings, or between two sets of runs. */
#pragma once

#include "gate.h"

enum {
    DIFF_SECTION,
    DIFF_NAME,
    DIFF_BEFORE,
    DIFF_AFTER,
    DIFF_CHANGE,
    DIFF_PERCENT,
    DIFF_BEFORE_COUNT,
    DIFF_AFTER_COUNT,
    DIFF_KIND,
    DIFF_PROVIDER,
    DIFF_SERIES,
    DIFF_BEFORE_SUBJECT,
    DIFF_AFTER_SUBJECT,
    DIFF_LOW,
    DIFF_HIGH,
    DIFF_BEFORE_RUNS,
    DIFF_AFTER_RUNS,
    DIFF_GATED,
    DIFF_VERDICT,
    DIFF_REASON,
    DIFF_COLUMNS
};

/*
 * A section for each topic, with its largest change first. The first `before_count` of the runs are
 * one side. The table borrows from them. `*worst` is the worst of the gate's verdicts.
 */
Table *diff_table(const Measures *const *runs, guint count, guint before_count, const Gate *gate,
                  Verdict *worst);

/*
 * What a row is of, as "the p99 of \"request %d\"", for one that can be gated. The caller frees it.
 */
char *diff_describe_row(const Cell *cells);
