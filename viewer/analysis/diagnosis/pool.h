/*
 * Shares some cores equally among threads, at a cost that does not grow with their number. The pool
 * sums what each one has had so far, and a claim takes its part when it changes.
 */
#pragma once

#include "ledger.h"

typedef struct {
    double served, gain; /* for each thread, since the start */
} Meter;

typedef struct {
    int threads;
    Meter meter;
    gint64 unclaimed;
    Account *largest; /* of those that it has booked into */
} Pool;

typedef struct {
    int threads;
    gint64 since;
    Meter meter;
} Claim;

/* `gain` is the wall time that each core's loss adds to the run. */
void pool_serve(Pool *pool, int cores, gint64 length, double gain);

/* Books what the claim has had, and returns that. It then has `threads`. `account` may be NULL if
 * it had none. */
gint64 pool_settle(Pool *pool, Claim *claim, const Ledger *ledger, Account *account, gint64 now,
                   int threads);

/* After every claim has been settled: books what their rounding has left. */
void pool_close(Pool *pool);
