/*
 * Orders arrive every few milliseconds, and the traders poll for them. Every core looks busy, and
 * little of it is work.
 *
 * With --fixed a trader sleeps on a semaphore until there is an order.
 */
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "example.h"

enum { ORDERS = 160, ORDER_GAP_US = 5000, PRICING_STEPS = 500000 };

static bool fixed;
static atomic_int orders_posted;
static sem_t order_posted;
static atomic_ulong turnover;

NAMED static void poll_for_order(int order)
{
    while (orders_posted <= order)
        CPU_RELAX();
}

NAMED static void fill_order(unsigned long price)
{
    for (int i = 0; i < PRICING_STEPS; i++)
        price = (price ^ price >> 29) * 0xbf58476d1ce4e5b9 + 1;
    turnover += price % 100;
}

static void *trade(void *unused)
{
    for (int order = 0; order < ORDERS; order++) {
        if (fixed)
            sem_wait(&order_posted);
        else
            poll_for_order(order);
        fill_order(order);
    }
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    fixed = example_has("--fixed");
    sem_init(&order_posted, 0, 0);

    struct worker *traders = team_start("trader", example_cores(), trade);
    for (int order = 0; order < ORDERS; order++) {
        usleep(ORDER_GAP_US);
        orders_posted++;
        for (int i = 0; fixed && i < traders->count; i++)
            sem_post(&order_posted);
    }
    team_join(traders);
    printf("Turnover: %lu\n", (unsigned long)turnover);
    return 0;
}
