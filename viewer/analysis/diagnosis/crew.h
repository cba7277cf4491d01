/* What each of the shown threads is doing at one instant of a sweep. */
#pragma once

#include "diagnosis.h"
#include "sweep.h"

typedef struct {
    guint32 thread;
    guint64 index; /* of its segment */
    gboolean is_running, is_runnable, yields;
    Code code; /* of its latest sample, which stands for its time until the next */
    guint32 stack;
    gboolean is_in_parallel_code; /* by its latest sample of work */
    gboolean is_slow_stage;
    gboolean is_background; /* it hardly ever runs, so its sleep or poll keeps no core idle */

    WaitKind wait;
    Account *awaited;  /* what it waits for, unless it is idle */
    Account *released; /* the lock whose wait has just ended, until it runs */

    /* A burst is its work since it last had none. */
    gint64 burst_start;
    gboolean is_prompted; /* the burst began with something from outside the program */
    gboolean is_early;    /* it has done its share of parallel work, and waits for the others */
} Member;

typedef struct {
    Diagnosis *diagnosis;
    Member *members;             /* by thread */
    GPtrArray *running, *causes; /* members, and the accounts that some member waits for */
    int living, runnable, yielding, early;
    Account *released;  /* of the latest runnable member that has one */
    gint64 early_since; /* when the latest member became early */
    gint64 lateness; /* how much longer the running members were kept from a core than that one */
} Crew;

void crew_init(Crew *crew, Diagnosis *diagnosis);
void crew_clear(Crew *crew);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Crew, crew_clear)

void crew_change(Crew *crew, Change change);
void crew_sample(Crew *crew, const Sample *sample);
