#include "machine.h"

#include <sched.h>
#include <unistd.h>

#include "cgroup.h"

enum { MAX_CPUS = 8192 };

static void describe_affinity(Manifest *manifest)
{
    cpu_set_t *set = CPU_ALLOC(MAX_CPUS);
    size_t size = CPU_ALLOC_SIZE(MAX_CPUS);
    CPU_ZERO_S(size, set);
    sched_getaffinity(0, size, set);

    GString *text = g_string_new(NULL);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, size, set))
            continue;
        if (cpu == 0 || !CPU_ISSET_S(cpu - 1, size, set))
            g_string_append_printf(text, "%s%d", text->len ? "," : "", cpu);
        else if (!CPU_ISSET_S(cpu + 1, size, set))
            g_string_append_printf(text, "-%d", cpu);
    }
    manifest->affinity = g_string_free(text, FALSE);
    manifest->affinity_count = CPU_COUNT_S(size, set);
    CPU_FREE(set);
}

void machine_describe(Manifest *manifest)
{
    manifest->cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    describe_affinity(manifest);

    g_autofree char *membership = NULL;
    g_autofree char *mounts = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL) &&
        g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL))
        manifest->cpu_quota = cgroup_cpu_quota(membership, mounts);
}
