#include "ledger.h"

void ledger_init(Ledger *ledger, Interval range)
{
    *ledger = (Ledger){range, g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                       tally_new()};
}

void ledger_clear(Ledger *ledger)
{
    g_ptr_array_unref(ledger->accounts);
    g_hash_table_unref(ledger->by_key);
    tally_free(ledger->culprits);
}

static void *key_of(Use use, guint32 subject)
{
    return GSIZE_TO_POINTER((gsize)subject * USES + use);
}

Account *ledger_find(const Ledger *ledger, Use use, guint32 subject)
{
    return g_hash_table_lookup(ledger->by_key, key_of(use, subject));
}

Account *ledger_account(Ledger *ledger, Use use, guint32 subject)
{
    Account *account = ledger_find(ledger, use, subject);
    if (!account) {
        account = g_new0(Account, 1);
        account->use = use;
        account->subject = subject;
        g_ptr_array_add(ledger->accounts, account);
        g_hash_table_insert(ledger->by_key, key_of(use, subject), account);
    }
    return account;
}

static gint64 bin_width(const Ledger *ledger)
{
    return (ledger->range.to - ledger->range.from) / LEDGER_BINS + 1;
}

static Interval bin_time(const Ledger *ledger, gint64 bin)
{
    gint64 from = ledger->range.from + bin * bin_width(ledger);
    return (Interval){MIN(from, ledger->range.to), MIN(from + bin_width(ledger), ledger->range.to)};
}

void ledger_book(const Ledger *ledger, Account *account, Interval time, gint64 amount)
{
    account->total += amount;
    for (gint64 bin = (time.from - ledger->range.from) / bin_width(ledger); amount > 0; bin++) {
        gint64 end = bin_time(ledger, bin).to;
        gint64 part = end >= time.to ? amount
                                     : (gint64)((double)amount * (double)(end - time.from) /
                                                (double)(time.to - time.from));
        account->bins[bin] += part;
        amount -= part;
        time.from = end;
    }
}

void ledger_blame(const Ledger *ledger, Use use, guint32 thread, guint32 stack, gint64 wall,
                  gint64 amount)
{
    if (amount <= 0)
        return;
    TallyEntry *entry = tally_get(ledger->culprits, (TallyKey){{use, thread, stack}});
    entry->total += amount;
    entry->count += wall;
}

gint64 account_transfer(Account *from, Account *to, gint64 amount)
{
    gint64 moved = CLAMP(amount, 0, from->total);
    for (int bin = 0; moved > 0 && bin < LEDGER_BINS; bin++) {
        gint64 part = (gint64)((double)from->bins[bin] * (double)moved / (double)from->total);
        from->bins[bin] -= part;
        to->bins[bin] += part;
    }
    double gain = moved > 0 ? from->gain * (double)moved / (double)from->total : 0;
    from->gain -= gain;
    to->gain += gain;
    from->total -= moved;
    to->total += moved;
    return amount - moved;
}

void account_add(Account *sum, const Account *part)
{
    sum->total += part->total;
    sum->gain += part->gain;
    for (int bin = 0; bin < LEDGER_BINS; bin++)
        sum->bins[bin] += part->bins[bin];
}

Account ledger_sum(const Ledger *ledger, Use use)
{
    Account sum = {.use = use};
    gint64 largest = 0;
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const Account *account = ledger->accounts->pdata[i];
        if (account->use != use)
            continue;
        account_add(&sum, account);
        sum.subject = account->total > largest ? account->subject : sum.subject;
        largest = MAX(largest, account->total);
    }
    return sum;
}

Interval ledger_extent(const Ledger *ledger, const Account *account)
{
    int first = 0, last = LEDGER_BINS - 1;
    gint64 tail = account->total / (100 / EXTENT_TAIL_PERCENT);
    for (gint64 sum = account->bins[first]; sum <= tail && first < last;)
        sum += account->bins[++first];
    for (gint64 sum = account->bins[last]; sum <= tail && last > first;)
        sum += account->bins[--last];
    return (Interval){bin_time(ledger, first).from, bin_time(ledger, last).to};
}

double ledger_within(const Ledger *ledger, const Account *account, Interval time)
{
    double sum = 0;
    for (gint64 bin = MAX(time.from - ledger->range.from, 0) / bin_width(ledger); bin < LEDGER_BINS;
         bin++) {
        Interval part = bin_time(ledger, bin);
        gint64 overlap = MIN(part.to, time.to) - MAX(part.from, time.from);
        if (overlap <= 0)
            break;
        sum += (double)account->bins[bin] * (double)overlap / (double)(part.to - part.from);
    }
    return sum;
}
