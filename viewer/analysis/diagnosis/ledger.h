/* Where cores × wall time went. Each nanosecond of each allowed core is in exactly one account. */
#pragma once

#include "thresholds.h"
#include "viewer/analysis/tables/tally.h"

typedef enum {
    USE_EXECUTION,
    USE_SPIN,
    USE_IMBALANCE_SPIN,
    USE_SERIAL_SPIN,
    USE_LATE_SPIN, /* at a barrier, for a thread that has no core */
    USE_TRACER,
    USE_OTHERS, /* by a thread of the process, or 0 for those that are not seen */
    USE_THROTTLED,
    USE_STOLEN,
    USE_QUEUED,
    USE_DELAYED,   /* idle, for a thread that is or was kept from a core */
    USE_LOCK,      /* by object */
    USE_LOCK_CODE, /* by object */
    USE_IMBALANCE,
    USE_SERIAL,
    USE_STAGE, /* by thread */
    USE_DISK,  /* by object */
    USE_INPUT,
    USE_SLEEP,
    USE_PAGING,
    USE_PAGING_CODE,
    USE_STUCK,
    USE_STOPPED,
    USE_NO_WORK,
    USE_SPARE, /* beyond what the program ever had threads for */
    USE_UNKNOWN,
    USES
} Use;

enum { LEDGER_BINS = 128 };

typedef struct {
    Use use;
    guint32 subject;
    gint64 total;
    gint64 bins[LEDGER_BINS]; /* the same, over equal parts of the range */
    int wanting, standing_by; /* while it is kept: the threads that wait for this cause */
    guint place;              /* and its index among such causes */
} Account;

typedef struct {
    Interval range;
    GPtrArray *accounts;
    GHashTable *by_key;
    Tally *culprits; /* by use, thread and stack: what ran meanwhile */
} Ledger;

void ledger_init(Ledger *ledger, Interval range);
void ledger_clear(Ledger *ledger);

/* NULL if it was never opened. */
Account *ledger_find(const Ledger *ledger, Use use, guint32 subject);

/* Opened if it is new. */
Account *ledger_account(Ledger *ledger, Use use, guint32 subject);

void ledger_book(const Ledger *ledger, Account *account, Interval time, gint64 amount);

/* Moves up to `amount`. Returns what it could not. */
gint64 account_transfer(Account *from, Account *to, gint64 amount);

void account_add(Account *sum, const Account *part);

/* All accounts of a use as one, with the subject of the largest. */
Account ledger_sum(const Ledger *ledger, Use use);

/* The time that holds all of an account but EXTENT_TAIL_PERCENT at each end. */
Interval ledger_extent(const Ledger *ledger, const Account *account);

/* How much of an account falls in `time`. */
double ledger_within(const Ledger *ledger, const Account *account, Interval time);
