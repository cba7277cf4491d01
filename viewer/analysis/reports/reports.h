/*
 * analysis/reports: a report is a function from a Selection to a Table, with a file of its own and
 * a row in `reports`. The command line, the server and the SQLite export all read that list, so a
 * new row shows in each of them.
 *
 * A report cannot fail: its options are checked beforehand (report-options.h), and a value that was
 * not captured is an unknown cell. The table borrows from the selection, which must outlive it.
 * Column names are the public JSON and CSV fields, so columns may be added, and none is renamed.
 *
 * A report that sums takes one pass over the selection. One that lists segments or markers keeps
 * only their numbers, and makes each row on demand.
 */
#pragma once

#include "viewer/analysis/selection.h"
#include "viewer/analysis/tables/table.h"
#include "viewer/analysis/tables/tally.h"
#include "viewer/analysis/waits/lock-table.h"

/* Which of the ReportOptions a report uses. */
enum {
    TAKES_STATE = 1,
    TAKES_TREE_OPTIONS = 2,
    TAKES_INTERVAL = 4,
    TAKES_TEXT = 8,
    TAKES_MY_CODE = 16,
    TAKES_SPAN_GROUPING = 32,
    TAKES_STACK_GROUPING = 64,
    TAKES_INSTANT = 128,
    TAKES_THREAD = 256,
    TAKES_COMMAND_GROUPING = 512,
    TAKES_PATH_GROUPING = 1024,
    TAKES_TAIL = 2048,
    TAKES_SPAN = 4096,
    TAKES_GROUPING =
        TAKES_SPAN_GROUPING | TAKES_STACK_GROUPING | TAKES_COMMAND_GROUPING | TAKES_PATH_GROUPING,
};

typedef struct {
    const char *name;
    const char *description;
    Table *(*make)(const Selection *selection);
    int takes;
} Report;

/* Ends with a row that has no name. */
extern const Report reports[];

const Report *report_find(const char *name, GError **error);

Table *report_summary(const Selection *selection);
Table *report_findings(const Selection *selection);
Table *report_scaling(const Selection *selection);
Table *report_states(const Selection *selection);
Table *report_threads(const Selection *selection);
Table *report_markers(const Selection *selection);
Table *report_counters(const Selection *selection);
Table *report_channels(const Selection *selection);
Table *report_segments(const Selection *selection);
Table *report_utilization(const Selection *selection);
Table *report_processes(const Selection *selection);
Table *report_cores(const Selection *selection);
Table *report_execution(const Selection *selection);
Table *report_blocking(const Selection *selection);
Table *report_preemption(const Selection *selection);
Table *report_disk(const Selection *selection);
Table *report_locks(const Selection *selection);
Table *report_waits(const Selection *selection);
Table *report_spans(const Selection *selection);
Table *report_latency(const Selection *selection);
Table *report_critical_path(const Selection *selection);
Table *report_stacks(const Selection *selection);
Table *report_tasks(const Selection *selection);

/* Adds the sections that the summary opens with. */
void report_add_findings(Table *summary, const Selection *selection);
void report_add_kinds(Table *summary, const Selection *selection);

/* The core time in `range` of which nothing says who had it. */
gint64 utilization_lost_time(const Recording *recording, Interval range);

/* The rules of a provider file, as they were parsed. */
Table *report_providers(const Providers *providers);

/* The columns that name a thread in every report, and their cells. Returns the next cell. */
/* clang-format off */
#define THREAD_COLUMNS {"pid", "PID", FALSE}, {"tid", "TID", FALSE}, {"thread", NULL, FALSE}
/* clang-format on */
Cell *report_put_thread(Cell *cells, const Timeline *timeline, const Thread *thread);

/* A thread's totals in the range. Returns FALSE if it has neither time nor a switch there. */
gboolean report_thread_totals(const Selection *selection, const Thread *thread, Totals *totals);

/* The columns that lead from a sum to its longest instance. */
/* clang-format off */
#define EXAMPLE_COLUMNS {"example_ns", NULL, FALSE}, {"example_duration_ns", NULL, FALSE}, \
    {"example_thread", NULL, FALSE}
/* clang-format on */
Cell *report_put_example(Cell *cells, Example example);

/* A lock's object, or for one that has none, its place. */
Cell report_lock_cell(const Table *table, const Timeline *timeline, const Lock *lock);

/* A stack's function names, innermost first. */
Cell stack_cell(const Table *table, const Timeline *timeline, guint32 stack);

/* The innermost frame in the program's own code, as "function (file.c:12)". */
Cell stack_place_cell(const Table *table, const Timeline *timeline, guint32 stack);
