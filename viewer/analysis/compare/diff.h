/* What changed between two recordings. */
#pragma once

#include "measures.h"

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
    DIFF_COLUMNS
};

/* A section for each topic, with its largest change first. The table borrows from both. */
Table *diff_table(const Measures *before, const Measures *after);
