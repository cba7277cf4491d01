#include "machine.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "viewer/record/clock.h"
#include "viewer/record/privileged/cpus.h"

static char *find_siblings(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *groups = g_string_new(NULL);
    Cpus online = cpus_online();
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpus_have(&online, cpu))
            continue;
        g_autofree char *path =
            g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        g_autofree char *list = NULL;
        if (g_file_get_contents(path, &list, NULL, NULL) && strpbrk(g_strstrip(list), ",-") &&
            g_hash_table_add(seen, g_strdup(list)))
            g_string_append_printf(groups, "%s%s", groups->len ? " " : "", list);
    }
    return g_string_free(groups, FALSE);
}

void machine_describe(Manifest *manifest, const CpuLimits *cpu_limits)
{
    manifest->cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    if (!manifest->siblings)
        manifest->siblings = find_siblings();
    cpu_limits_describe(cpu_limits, manifest);
}

void machine_write_counters(CpuLimits *cpu_limits, CtfStream *stream, gint64 time)
{
    enum { USER, NICE, SYSTEM, IRQ = 5, SOFTIRQ, STEAL, FIELDS };
    char line[256], *cursor = line + strlen("cpu");
    FILE *file = fopen("/proc/stat", "re");
    gboolean ok = file && fgets(line, sizeof line, file) && g_str_has_prefix(line, "cpu ");
    g_clear_pointer(&file, fclose);
    gint64 ns[FIELDS];
    for (int i = 0; ok && i < FIELDS; i++)
        ns[i] = g_ascii_strtoll(cursor, &cursor, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    if (ok)
        CTF_WRITE(stream, KERNEL_COUNTERS, time, NUMBER(ns[IRQ] + ns[SOFTIRQ]), NUMBER(ns[STEAL]),
                  NUMBER(cpu_limits_throttled_ns(cpu_limits)),
                  NUMBER(ns[USER] + ns[NICE] + ns[SYSTEM]),
                  NUMBER(clock_read(CLOCK_PROCESS_CPUTIME_ID)));
}
