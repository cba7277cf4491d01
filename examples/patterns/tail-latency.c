/*
 * A price service answers most requests at once. Now and then a thread sorts the price list anew,
 * and holds its lock meanwhile, so the requests that come then are slow. The cores are mostly idle.
 *
 * With --fixed it sorts a copy, and takes the lock only to swap the two.
 */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cvmarkers.h>

#include "example.h"

enum { REQUESTS = 600, PAUSE_US = 1000, PRICES = 150000, REFRESH_US = 80000, TAX_ROUNDS = 40000 };

static pthread_mutex_t prices_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned lists[2][PRICES], *prices = lists[0];
static atomic_bool is_closed;

static int compare_prices(const void *a, const void *b)
{
    unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;
    return (left > right) - (left < right);
}

NAMED static void sort_prices(unsigned *list)
{
    for (unsigned i = 0; i < PRICES; i++)
        list[i] = (list[i] + i) * 2654435761u;
    qsort(list, PRICES, sizeof *list, compare_prices);
    list[0] = 0;
}

static void *refresh_prices(void *unused)
{
    /* It is background work, so a request may take its core. */
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    while (usleep(REFRESH_US), !is_closed) {
        unsigned *spare = lists[prices == lists[0]];
        if (example_has("--fixed"))
            sort_prices(spare);
        pthread_mutex_lock(&prices_lock);
        if (!example_has("--fixed"))
            sort_prices(spare);
        prices = spare;
        pthread_mutex_unlock(&prices_lock);
    }
    return unused;
}

NAMED static unsigned long quote(int item)
{
    pthread_mutex_lock(&prices_lock);
    unsigned long price = prices[item];
    pthread_mutex_unlock(&prices_lock);
    for (int i = 0; i < TAX_ROUNDS; i++)
        price = (price ^ price >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return price % 1000;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    pthread_t refresher = thread_start("refresher", refresh_prices, NULL);
    unsigned long sum = 0;
    for (int request = 0; request < REQUESTS; request++) {
        usleep(PAUSE_US);
        CV_SPAN_SCOPE(NULL, "request %d", request);
        sum += quote(request);
    }
    is_closed = true;
    pthread_join(refresher, NULL);
    printf("The quotes come to %lu\n", sum);
    return 0;
}
