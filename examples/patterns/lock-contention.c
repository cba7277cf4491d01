/*
 * Tellers check each payment while they hold the ledger's lock, so only one works at a time.
 *
 * With --fixed each adds up its own payments, and takes the lock once to post the sum.
 */
#include <stdio.h>

#include <cvmarkers.h>

#include "example.h"

enum { PAYMENTS = 3000, SIGNATURE_ROUNDS = 100000 };

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long ledger;

NAMED static unsigned long check_payment(unsigned long payment)
{
    for (int i = 0; i < SIGNATURE_ROUNDS; i++)
        payment = (payment ^ payment >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return payment % 1000;
}

static void *post_each_payment(void *argument)
{
    const struct worker *teller = argument;
    for (int payment = teller->index; payment < PAYMENTS; payment += teller->count) {
        pthread_mutex_lock(&ledger_lock);
        ledger += check_payment(payment);
        pthread_mutex_unlock(&ledger_lock);
    }
    return NULL;
}

static void *post_one_sum(void *argument)
{
    const struct worker *teller = argument;
    unsigned long sum = 0;
    for (int payment = teller->index; payment < PAYMENTS; payment += teller->count)
        sum += check_payment(payment);

    pthread_mutex_lock(&ledger_lock);
    ledger += sum;
    pthread_mutex_unlock(&ledger_lock);
    return NULL;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    cv_span phase = cv_scenario_enter("Posting payments");
    team_run("teller", example_cores(), example_has("--fixed") ? post_one_sum : post_each_payment);
    cv_span_leave(phase);
    printf("The ledger stands at %lu\n", ledger);
    return 0;
}
