#include "pool.h"

void pool_serve(Pool *pool, int cores, gint64 length, double gain)
{
    if (cores == 0)
        return;
    double share = (double)cores / pool->threads;
    pool->meter.served += share * (double)length;
    pool->meter.gain += share * gain;
    pool->unclaimed += cores * length;
}

gint64 pool_settle(Pool *pool, Claim *claim, const Ledger *ledger, Account *account, gint64 now,
                   int threads)
{
    double served = claim->threads * (pool->meter.served - claim->meter.served),
           rounded = served + 0.5;
    gint64 amount = MIN((gint64)rounded, pool->unclaimed);
    if (served > 0) {
        ledger_book(ledger, account, (Interval){claim->since, now}, amount);
        account->gain += claim->threads * (pool->meter.gain - claim->meter.gain);
        pool->unclaimed -= amount;
        if (!pool->largest || account->total > pool->largest->total)
            pool->largest = account;
    }
    pool->threads += threads - claim->threads;
    *claim = (Claim){threads, now, pool->meter};
    return amount;
}

void pool_close(Pool *pool)
{
    if (pool->largest)
        pool->largest->total += pool->unclaimed;
}
