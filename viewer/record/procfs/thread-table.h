/* The program's threads, and what /proc says of each. Anyone may read these files. */
#pragma once

#include "proc.h"
#include "viewer/record/program/program.h"

typedef struct {
    ProcStat stat;
    gint64 executed, queued; /* the kernel's totals: on a core, and waiting for one */
    gint64 arrivals, blocks; /* the times that it got a core, and that it gave one up */
} Vitals;

typedef enum { WATCHED_STAT, WATCHED_SCHEDSTAT, WATCHED_STATUS, WATCHED_FILES } WatchedFile;

typedef struct {
    gint32 pid, tid;
    Vitals now, before;
    gboolean is_new;    /* the last update found it */
    gboolean has_ended; /* the next update drops it */
    int fds[WATCHED_FILES];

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
        gboolean is_written;
        SeenState state;
        int cpu;
        guint32 site;
    } estimate;
} Watched;

typedef struct Roster Roster;

/* It borrows `program`. Without `counts_blocks`, which costs a file more, `blocks` stays 0. */
Roster *roster_new(const Program *program, gboolean counts_blocks);
void roster_free(Roster *roster);

/* Reads every thread. One that has just begun may be found only by a later or `thorough` one. */
void roster_update(Roster *roster, gboolean thorough);

/* Of Watched. */
const GPtrArray *roster_threads(const Roster *roster);
Watched *roster_find(const Roster *roster, gint32 tid);

static inline gboolean vitals_are_blocked(const Vitals *vitals)
{
    return vitals->stat.state != 'R';
}

/* Whether it stayed in one wait from `before` to `now`. */
static inline gboolean watched_has_rested(const Watched *thread)
{
    return !thread->is_new && vitals_are_blocked(&thread->now) &&
           vitals_are_blocked(&thread->before) && thread->now.arrivals == thread->before.arrivals &&
           thread->now.executed == thread->before.executed;
}
