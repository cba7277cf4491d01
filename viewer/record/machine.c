#include "machine.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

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

static char *find_siblings(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *groups = g_string_new(NULL);
    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        g_autofree char *path =
            g_strdup_printf("/sys/devices/system/cpu/cpu%ld/topology/thread_siblings_list", cpu);
        g_autofree char *list = NULL;
        if (g_file_get_contents(path, &list, NULL, NULL) && strpbrk(g_strstrip(list), ",-") &&
            g_hash_table_add(seen, g_strdup(list)))
            g_string_append_printf(groups, "%s%s", groups->len ? " " : "", list);
    }
    return g_string_free(groups, FALSE);
}

CpuLimit machine_describe(Manifest *manifest)
{
    manifest->cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    manifest->siblings = find_siblings();
    describe_affinity(manifest);

    CpuLimit limit = {0};
    g_autofree char *membership = NULL;
    g_autofree char *mounts = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL) &&
        g_file_get_contents("/proc/self/mountinfo", &mounts, NULL, NULL))
        limit = cgroup_find_limit(membership, mounts);
    manifest->cpu_quota = limit.quota;
    return limit;
}

void machine_write_counters(const CpuLimit *limit, CtfStream *stream, gint64 time)
{
    enum { IRQ = 5, SOFTIRQ, STEAL, FIELDS };
    char line[256], *cursor = line + strlen("cpu");
    FILE *file = fopen("/proc/stat", "re");
    gboolean ok = file && fgets(line, sizeof line, file) && g_str_has_prefix(line, "cpu ");
    g_clear_pointer(&file, fclose);
    gint64 ns[FIELDS];
    for (int i = 0; ok && i < FIELDS; i++)
        ns[i] = g_ascii_strtoll(cursor, &cursor, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    if (ok)
        CTF_WRITE(stream, KERNEL_COUNTERS, time, NUMBER(ns[IRQ] + ns[SOFTIRQ]), NUMBER(ns[STEAL]),
                  NUMBER(cgroup_throttled_ns(limit)));
}
