/* Where cores × wall time went. Each nanosecond of each allowed core is in exactly one account. */
#pragma once

#include "thresholds.h"
#include "viewer/analysis/tables/tally.h"

typedef enum {
    USE_EXECUTION,
    USE_SPIN,
    USE_IMBALANCE_SPIN,
    USE_SERIAL_SPIN,
    USE_STAGE_SPIN, /* as USE_STAGE */
    USE_LATE_SPIN,  /* at a barrier, for a thread that has no core */
    USE_TRACER,
    USE_OTHERS, /* by a thread of the process, or 0 for those that are not seen */
    USE_THROTTLED,
    USE_STOLEN,
    USE_QUEUED,
    USE_DELAYED,   /* idle, for a thread that is or was kept from a core */
    USE_LOCK,      /* by lock */
    USE_LOCK_CODE, /* by lock */
    USE_IMBALANCE,
    USE_SERIAL,
    USE_COLLECTOR,
    USE_STAGE, /* by thread, or 0 for code that moves between threads */
    USE_DISK,
    USE_DISK_CODE,
    USE_INPUT,
    USE_SLEEP,
    USE_BLOCKING,
    USE_PAGING,
    USE_PAGING_CODE,
    USE_STUCK,
    USE_STOPPED,
    USE_NO_WORK,
    USE_TURNS, /* while a message is worked on, whose sender waits */
    USE_GAPS,  /* beside a team that works, for no known reason */
    USE_SPARE, /* beyond what the program ever had threads for */
    USE_UNKNOWN,
    USE_UNDECIDED, /* beside a lone thread, where only wakers could say why */
    USES
} Use;

enum { LEDGER_BINS = 128 };

typedef struct {
    Use use;
    guint32 subject;
    gint64 total;
    gint64 bins[LEDGER_BINS]; /* the same, over equal parts of the range */
    double gain;              /* the wall time by which it made the run longer */
} Account;

typedef struct {
    Interval range;
    GPtrArray *accounts;
    GHashTable *by_key;
    Tally *culprits; /* by use, thread and stack: what ran meanwhile. Its `count` is wall time. */
} Ledger;

void ledger_init(Ledger *ledger, Interval range);
void ledger_clear(Ledger *ledger);

/* NULL if it was never opened. */
Account *ledger_find(const Ledger *ledger, Use use, guint32 subject);

/* Opened if it is new. */
Account *ledger_account(Ledger *ledger, Use use, guint32 subject);

void ledger_book(const Ledger *ledger, Account *account, Interval time, gint64 amount);

/* Notes what ran for `wall`, while an account of this use grew by `amount`. */
void ledger_blame(const Ledger *ledger, Use use, guint32 thread, guint32 stack, gint64 wall,
                  gint64 amount);

/* Moves up to `amount`. Returns what it could not. */
gint64 account_transfer(Account *from, Account *to, gint64 amount);

void account_add(Account *sum, const Account *part);

/* All accounts of a use as one, with the subject of the largest. */
Account ledger_sum(const Ledger *ledger, Use use);

/* The time that holds all of an account but EXTENT_TAIL_PERCENT at each end. */
Interval ledger_extent(const Ledger *ledger, const Account *account);

/* How much of an account falls in `time`. */
double ledger_within(const Ledger *ledger, const Account *account, Interval time);
