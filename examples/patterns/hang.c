/*
 * A pool shuts down with a signal, which wakes only one of its threads. The others wait for ever,
 * and so does the main thread that joins them. No lock is held, so there is no cycle to find.
 *
 *     cvviz run --duration 1s -- examples/patterns/hang
 *
 * With --fixed it broadcasts.
 */
#include <stdio.h>
#include <unistd.h>

#include "example.h"

enum { COURIERS = 4, PARCELS = 40, DELIVERY_US = 15000 };

static pthread_mutex_t depot_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t parcel_ready = PTHREAD_COND_INITIALIZER;
static pthread_cond_t courier_idle = PTHREAD_COND_INITIALIZER;
static int parcels = PARCELS, idle_couriers;
static bool closing;

NAMED static bool take_parcel(void)
{
    pthread_mutex_lock(&depot_lock);
    idle_couriers++;
    pthread_cond_signal(&courier_idle);
    while (parcels == 0 && !closing)
        pthread_cond_wait(&parcel_ready, &depot_lock);
    idle_couriers--;
    bool taken = parcels > 0;
    parcels -= taken;
    pthread_mutex_unlock(&depot_lock);
    return taken;
}

static void *deliver_parcels(void *unused)
{
    while (take_parcel())
        usleep(DELIVERY_US);
    return unused;
}

NAMED static void close_depot(void)
{
    pthread_mutex_lock(&depot_lock);
    while (idle_couriers < COURIERS)
        pthread_cond_wait(&courier_idle, &depot_lock);
    closing = true;
    if (example_has("--fixed"))
        pthread_cond_broadcast(&parcel_ready);
    else
        pthread_cond_signal(&parcel_ready);
    pthread_mutex_unlock(&depot_lock);
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    struct worker *couriers = team_start("courier", COURIERS, deliver_parcels);
    close_depot();
    team_join(couriers);
    printf("Delivered %d parcels\n", PARCELS);
    return 0;
}
