/*
 * Two threads move money between two accounts in opposite directions. Each locks the account that
 * it takes from, then waits for ever for the other.
 *
 *     cvviz run --duration 1s -- examples/patterns/deadlock
 *
 * With --fixed both take the locks in one order.
 */
#include <stdio.h>
#include <unistd.h>

#include "example.h"

enum { TRANSFERS = 40, APPROVAL_US = 10000 };

static pthread_mutex_t checking_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t savings_lock = PTHREAD_MUTEX_INITIALIZER;
static long checking = 1000, savings = 1000;

NAMED static void transfer(pthread_mutex_t *first, pthread_mutex_t *second, long to_savings)
{
    pthread_mutex_lock(first);
    /* Stands in for asking another system to approve. */
    usleep(APPROVAL_US);
    pthread_mutex_lock(second);
    checking -= to_savings;
    savings += to_savings;
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

static void *save_money(void *unused)
{
    for (int i = 0; i < TRANSFERS; i++)
        transfer(&checking_lock, &savings_lock, 10);
    return unused;
}

static void *spend_money(void *unused)
{
    for (int i = 0; i < TRANSFERS; i++) {
        if (example_has("--fixed"))
            transfer(&checking_lock, &savings_lock, -5);
        else
            transfer(&savings_lock, &checking_lock, -5);
    }
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    pthread_t saver = thread_start("saver", save_money, NULL);
    pthread_t spender = thread_start("spender", spend_money, NULL);
    pthread_join(saver, NULL);
    pthread_join(spender, NULL);
    printf("Checking %ld, savings %ld\n", checking, savings);
    return 0;
}
