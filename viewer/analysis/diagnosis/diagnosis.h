/*
 * analysis/diagnosis: says why a selection did not use its cores (docs/reference/diagnosis.md).
 *
 * ../waits says what each wait means, code.c what each sampled stack is, stages.c which threads
 * hold up a pipeline, and stuck.c which can never go on. accounts.c then sweeps the threads'
 * segments in time order (sweep.c, activity.c), asks blame.c why cores idle, and books every core's
 * time in the ledger. rules/ turns large accounts into findings.
 *
 * - The ledger sums to cores times duration, exactly, and a finding's cost is a sum of accounts.
 * - Nothing here matches names: frames and objects come with their traits.
 * - Every threshold is in thresholds.h.
 */
#pragma once

#include "ledger.h"
#include "stages.h"
#include "stuck.h"

typedef struct {
    const Selection *selection;
    const Timeline *timeline;
    int cores;
    Waits *waits;
    Codes *codes;
    Stuck stuck;
    GHashTable *slow_stages;
    gint64 execution;    /* of all shown threads */
    gboolean hides_work; /* the program's other threads have a real part in it */

    int width;       /* how many cores the program had threads for, at its best */
    gint64 judged;   /* the wall time in which it lived, and did not wait for the tracer */
    gint64 own_time; /* the core time of that width, less what rivals took */
    struct {
        gint64 wall, work; /* the length of the serial phases, and the thread time in them */
    } serial;
    gint64 on_demand; /* the wall time in which a pool worked on what came from outside */
    Account queueing; /* thread time in the queue while all cores were the program's or taken */
    Ledger ledger;
} Diagnosis;

void diagnosis_init(Diagnosis *diagnosis, const Selection *selection);
void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)

/* Fills the ledger, `judged` and `queueing`, from the members before them. */
void diagnosis_keep_accounts(Diagnosis *diagnosis);

/* Its last step where states are estimates. */
void diagnosis_book_hot_locks(Diagnosis *diagnosis);
