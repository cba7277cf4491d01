/* What each of the shown threads is doing at one instant of a sweep. */
#pragma once

#include "diagnosis.h"
#include "sweep.h"

/* How much longer than the latest early thread a straggler was held up, and is so much later. */
typedef struct {
    gint64 as_of; /* the activity's `early_since` */
    gint64 queued, locked_out;
} Delay;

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
    gint64 locked_out;    /* how long it has waited for locks in the burst */
    Account *last_lock;
    Delay delay;
} ThreadActivity;

typedef struct {
    Diagnosis *diagnosis;
    ThreadActivity *members;     /* by thread */
    GPtrArray *running, *causes; /* members, and the accounts that some member waits for */
    int living, runnable, yielding, early;
    Account *released;  /* of the latest runnable member that has one */
    gint64 early_since; /* when the latest member became early */
    gint64 early_burst_start, early_queued, early_locked_out; /* of that member */
} Activity;

void activity_init(Activity *activity, Diagnosis *diagnosis);
void activity_clear(Activity *activity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Activity, activity_clear)

void activity_change(Activity *activity, Change change);
void activity_sample(Activity *activity, const Sample *sample);

/* What is left of it. The caller takes off the time that it excuses. */
Delay *activity_delay(const Activity *activity, ThreadActivity *straggler);
