/*
 * What each of the shown threads is doing at one instant of a sweep. A change costs O(log threads).
 */
#pragma once

#include "diagnosis.h"
#include "pool.h"
#include "sweep.h"

/* How much longer than the latest early thread a straggler was held up, and is so much later. */
typedef struct {
    gint64 as_of; /* the activity's `early_since` */
    gint64 queued, locked_out;
} Delay;

/* The threads that wait for one cause. */
typedef struct {
    Account *account;
    Claim claim;     /* of those that want a core */
    int standing_by; /* the others */
    GList link;
} Waiters;

/* What a thread that has a core, or that a stranger has displaced, is to the idle ones. */
typedef enum { PART_STAGE, PART_WORKER, PART_BACKGROUND, PART_SPINNER, PARTS } Part;

typedef struct {
    guint32 thread;
    guint64 index; /* of its segment */
    gboolean is_running, is_runnable, is_displaced, yields;
    Code code; /* of its latest sample, which stands for its time until the next */
    guint32 stack;
    Code work; /* of its latest sample of work */
    gboolean is_slow_stage;
    gboolean is_background; /* it hardly ever runs, so its sleep or poll keeps no core idle */
    Claim claim;            /* of a core, while it runs */
    Part part;              /* PARTS for none */
    GList link;
    GSequenceIter *candidacy; /* as a straggler */

    WaitKind wait;
    Waiters *waiters;  /* those that it is one of, unless it is idle */
    Account *released; /* the lock or the disk whose wait has just ended, until it runs */

    /* A burst is its work since it last had none. */
    gint64 burst_start;
    gint64 prompted_at;
    gboolean is_prompted;            /* the burst began with something from outside the program */
    gboolean is_answering;           /* the burst began with a message */
    gboolean has_sample, has_worked; /* in the burst */
    gboolean is_early; /* it has done its share of parallel work, and waits for the others */
    gint64 locked_out; /* how long it has waited for locks in the burst */
    Account *last_lock;
    Delay delay;
} ThreadActivity;

typedef struct {
    Diagnosis *diagnosis;
    ThreadActivity *members; /* by thread */
    GQueue parts[PARTS];     /* of members, the last to change first */
    GSequence *candidates;   /* the members in parallel code, the longest at it first */
    Pool running, waiting;   /* the first has all but those that spin at a barrier */
    GHashTable *waiters;     /* by account */
    GQueue causes[USES];     /* of the Waiters that are not empty */
    int wanting[USES];
    int living, runnable, yielding, early, spinning, in_lock_code, in_tracer;
    int awaiting_collector, at_barrier, in_scheduler;
    gint64 last_start;  /* when a thread that is no background one last got work */
    Account *released;  /* of the latest runnable member that has one */
    gint64 early_since; /* when the latest member became early */
    gint64 early_burst_start, early_queued, early_locked_out; /* of that member */
} Activity;

void activity_init(Activity *activity, Diagnosis *diagnosis);

/* Books what the pools still owe. */
void activity_clear(Activity *activity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Activity, activity_clear)

void activity_change(Activity *activity, Change change);
void activity_sample(Activity *activity, const Sample *sample);

/* The member that is still in parallel code which others have finished, or NULL. */
ThreadActivity *activity_straggler(const Activity *activity);

/* What is left of it. The caller takes off the time that it excuses. */
Delay *activity_delay(const Activity *activity, ThreadActivity *straggler);
