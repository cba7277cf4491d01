/* A set of CPUs. Their numbers can have holes, and many that are possible may be absent. */
#pragma once

#include <sched.h>
#include <stdbool.h>

enum { MAX_CPUS = 8192 };

typedef struct {
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
} Cpus;

static inline bool cpus_have(const Cpus *cpus, int cpu)
{
    return CPU_ISSET_S(cpu, sizeof *cpus, cpus->sets);
}

static inline int cpus_count(const Cpus *cpus)
{
    return CPU_COUNT_S(sizeof *cpus, cpus->sets);
}

/* One more than the highest number. */
int cpus_end(const Cpus *cpus);

/* Adds those of a list as the kernel writes it, such as "0-3,8". */
void cpus_add_list(Cpus *cpus, const char *list);

Cpus cpus_online(void);
