#include "cpus.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void add_range(Cpus *cpus, long first, long last)
{
    for (long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
        CPU_SET_S(cpu, sizeof *cpus, cpus->sets);
}

int cpus_end(const Cpus *cpus)
{
    int end = MAX_CPUS;
    while (end > 0 && !cpus_have(cpus, end - 1))
        end--;
    return end;
}

void cpus_add_list(Cpus *cpus, const char *list)
{
    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        long first = strtol(list, &end, 10);
        add_range(cpus, first, *end == '-' ? strtol(end + 1, &end, 10) : first);
    }
}

/* A container may have no /sys, or one that renumbers the CPUs. Our affinity is always true. */
Cpus cpus_online(void)
{
    Cpus cpus = {0};
    sched_getaffinity(0, sizeof cpus, cpus.sets);

    FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    char *list = NULL;
    size_t size = 0;
    if (file && getline(&list, &size, file) > 0)
        cpus_add_list(&cpus, list);
    else
        add_range(&cpus, 0, sysconf(_SC_NPROCESSORS_CONF) - 1);
    free(list);
    if (file)
        fclose(file);
    return cpus;
}
