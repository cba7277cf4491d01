/*
 * What ran on each core. Every RUN_SUMMARY_STEP runs, the index has the running totals by role, so
 * a core's time in any range costs two binary searches and two short scans.
 */
#pragma once

#include "timeline.h"

enum { RUN_SUMMARY_STEP = 32 };

struct RoleTimes {
    gint64 ns[ROLES];
};

/* Sorts one core's runs. Where a damaged trace makes two overlap, the later one is cut. */
void runs_put_in_order(Run *runs, guint64 count);

/* Fills `summaries`, which has room for one more than count / RUN_SUMMARY_STEP. */
void runs_summarize(const Run *runs, guint64 count, const Thread *threads, RoleTimes *summaries);

/* The index of the core's first run that ends after `time`, or one past its last. */
guint64 runs_find(const Timeline *timeline, guint32 core, gint64 time);

RoleTimes runs_between(const Timeline *timeline, guint32 core, Interval range);
