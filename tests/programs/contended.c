/* A thread on each core, all after one lock that is not a plain mutex. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "examples/patterns/example.h"

static double deadline;
static atomic_bool table_locked;
static pthread_spinlock_t table_spinlock;
static unsigned long table;
static atomic_long hits;

NAMED static void update_table(void)
{
    for (int i = 0; i < 10000; i++)
        table = (table ^ table >> 29) * 0xbf58476d1ce4e5b9 + 1;
}

NAMED static void take_by_spinning(void)
{
    while (atomic_exchange(&table_locked, true))
        while (table_locked)
            CPU_RELAX();
}

NAMED static void take_by_yielding(void)
{
    while (atomic_exchange(&table_locked, true))
        sched_yield();
}

static void update_until_deadline(void (*take)(void))
{
    while (example_now() < deadline) {
        take();
        update_table();
        table_locked = false;
    }
}

static void *use_spinlock(void *unused)
{
    update_until_deadline(take_by_spinning);
    return unused;
}

static void *use_yield_lock(void *unused)
{
    update_until_deadline(take_by_yielding);
    return unused;
}

static void *use_pthread_spinlock(void *unused)
{
    while (example_now() < deadline) {
        pthread_spin_lock(&table_spinlock);
        update_table();
        pthread_spin_unlock(&table_spinlock);
    }
    return unused;
}

static void *throw_darts(void *unused)
{
    long inside = 0;
    while (example_now() < deadline) {
        for (int i = 0; i < 10000; i++) {
            double x = (double)rand() / RAND_MAX, y = (double)rand() / RAND_MAX;
            inside += x * x + y * y < 1;
        }
    }
    hits += inside;
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*start)(void *);
    } cases[] = {
        {"spinlock", use_spinlock},
        {"pthread-spinlock", use_pthread_spinlock},
        {"yield-lock", use_yield_lock},
        {"rand", throw_darts},
    };
    example_parse(argc, argv, "CASE");
    pthread_spin_init(&table_spinlock, PTHREAD_PROCESS_PRIVATE);
    deadline = example_now() + 0.8;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, example_operand("")) == 0) {
            team_run("worker", example_cores(), cases[i].start);
            return 0;
        }
    }
    return 2;
}
