/* The program's threads, and what /proc says of each. Anyone may read these files. */
#pragma once

#include "proc.h"
#include "viewer/record/program/program.h"

typedef struct {
    ProcStat stat;
    gint64 executed, queued; /* the kernel's totals: on a core, and waiting for one */
    gint64 arrivals, blocks; /* the times that it got a core, and that it gave one up */
} SchedStats;

typedef enum { POLLED_STAT, POLLED_SCHEDSTAT, POLLED_STATUS, POLLED_FILES } PolledFile;

typedef struct {
    gint32 pid, tid;
    SchedStats now, before;
    gboolean is_new;    /* the last update found it */
    gboolean has_ended; /* the next update drops it */
    int fds[POLLED_FILES];

    /* The rest is its users', and begins as zero. */
    struct {
        guint32 site, site_before; /* where it is blocked, as of `now` and `before` */
        gint64 time;               /* of the last look */
        int rounds;                /* that its wait has lasted */
        guint32 usual_site;        /* of the last brief wait that was seen */
        gint64 usual_ns;           /* how much unseen waiting that may still stand for */
    } look;
    struct {
        gint64 executed, queued; /* counted by the kernel, and not yet in the recording */
    } credit;
    struct {
        gint64 time, system_time, blocks; /* as they were last written */
    } usage;
    struct {
        gboolean is_written;
        SeenState state;
        int cpu;
        guint32 site;
    } estimate;
} PolledThread;

typedef struct ThreadTable ThreadTable;

/* It borrows `program`. Without `counts_blocks`, which costs a file more, `blocks` stays 0. */
ThreadTable *thread_table_new(const Program *program, gboolean counts_blocks);
void thread_table_free(ThreadTable *table);

/* Reads every thread. One that has just begun may be found only by a later or `thorough` one. */
void thread_table_update(ThreadTable *table, gboolean thorough);

/* Of PolledThread. */
const GPtrArray *thread_table_threads(const ThreadTable *table);
PolledThread *thread_table_find(const ThreadTable *table, gint32 tid);

static inline gboolean sched_stats_is_blocked(const SchedStats *stats)
{
    return stats->stat.state != 'R';
}

/* Whether it stayed in one wait from `before` to `now`. */
static inline gboolean polled_thread_stayed_blocked(const PolledThread *thread)
{
    return !thread->is_new && sched_stats_is_blocked(&thread->now) &&
           sched_stats_is_blocked(&thread->before) &&
           thread->now.arrivals == thread->before.arrivals &&
           thread->now.executed == thread->before.executed;
}
