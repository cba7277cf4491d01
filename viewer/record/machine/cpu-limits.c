#include "cpu-limits.h"

#include <string.h>
#include <unistd.h>

#include "cgroup.h"
#include "viewer/record/privileged/cpus.h"
#include "viewer/record/procfs/proc.h"

enum { LOOKS_PER_SEARCH = 10 };

struct CpuLimits {
    Cpus online, inherited, seen;
    guint looks;
    char *membership;
    Cgroup *cgroup;
    gint64 throttled;
};

static gboolean is_exiting(gint32 pid)
{
    enum { PF_EXITING = 4 };
    g_autofree char *stat = proc_read_file(pid, "stat");
    const char *fields = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) words = g_strsplit(fields ? fields : "", " ", 9);
    return g_strv_length(words) < 9 || g_ascii_strtoull(words[7], NULL, 10) & PF_EXITING;
}

/* A process that is exiting shows the root group of a version 1 hierarchy. */
static void follow_group(CpuLimits *cpu_limits, gint32 pid)
{
    g_autofree char *membership = proc_read_file(pid, "cgroup");
    if (!membership || g_strcmp0(membership, cpu_limits->membership) == 0 || is_exiting(pid))
        return;
    g_autofree char *mounts = proc_read_file(getpid(), "mountinfo");
    cpu_limits_throttled_ns(cpu_limits);
    cgroup_free(cpu_limits->cgroup);
    cpu_limits->cgroup = cgroup_new(membership, mounts ? mounts : "");
    g_free(cpu_limits->membership);
    cpu_limits->membership = g_steal_pointer(&membership);
}

CpuLimits *cpu_limits_new(void)
{
    CpuLimits *cpu_limits = g_new0(CpuLimits, 1);
    sched_getaffinity(0, sizeof(Cpus), cpu_limits->inherited.sets);
    cpu_limits->online = cpus_online();
    cpu_limits->cgroup = cgroup_new("", "");
    follow_group(cpu_limits, getpid());
    return cpu_limits;
}

void cpu_limits_free(CpuLimits *cpu_limits)
{
    if (!cpu_limits)
        return;
    g_free(cpu_limits->membership);
    cgroup_free(cpu_limits->cgroup);
    g_free(cpu_limits);
}

/* Our own affinity is no bound: a thread may widen its own, as it must to reach an isolated CPU. */
static gboolean is_narrower(const CpuLimits *cpu_limits)
{
    return cpus_count(&cpu_limits->seen) < cpus_count(&cpu_limits->online);
}

static void add_affinities(CpuLimits *cpu_limits, gint32 pid)
{
    g_autoptr(GArray) tids = proc_list_threads(pid);
    for (guint i = 0; i < tids->len && is_narrower(cpu_limits); i++) {
        Cpus cpus = {0};
        sched_getaffinity(g_array_index(tids, gint32, i), sizeof cpus, cpus.sets);
        CPU_OR_S(sizeof cpus, cpu_limits->seen.sets, cpu_limits->seen.sets, cpus.sets);
    }
}

void cpu_limits_follow(CpuLimits *cpu_limits, const Program *program)
{
    if (program_exit_status(program) >= 0)
        return;
    if (program_pid(program))
        follow_group(cpu_limits, program_pid(program));
    if (program_pid(program) && is_narrower(cpu_limits))
        add_affinities(cpu_limits, program_pid(program));

    /* Finding the descendants reads all of /proc, so it is rare, and only for a pinned program. */
    if (!is_narrower(cpu_limits) || cpu_limits->looks++ % LOOKS_PER_SEARCH != 0)
        return;
    g_autoptr(GArray) processes = program_list_processes(program);
    for (guint i = 0; i < processes->len; i++)
        add_affinities(cpu_limits, g_array_index(processes, gint32, i));
}

static char *format_list(const Cpus *cpus)
{
    GString *text = g_string_new(NULL);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpus_have(cpus, cpu))
            continue;
        if (cpu == 0 || !cpus_have(cpus, cpu - 1))
            g_string_append_printf(text, "%s%d", text->len ? "," : "", cpu);
        else if (!cpus_have(cpus, cpu + 1))
            g_string_append_printf(text, "-%d", cpu);
    }
    return g_string_free(text, FALSE);
}

gboolean cpu_limits_is_frozen(const CpuLimits *cpu_limits)
{
    return cpu_limits->cgroup && cgroup_is_frozen_in_place(cpu_limits->cgroup);
}

void cpu_limits_describe(const CpuLimits *cpu_limits, Manifest *manifest)
{
    const Cpus *cpus =
        cpus_count(&cpu_limits->seen) > 0 ? &cpu_limits->seen : &cpu_limits->inherited;
    g_free(manifest->online);
    manifest->online = format_list(&cpu_limits->online);
    g_free(manifest->affinity);
    manifest->affinity = format_list(cpus);
    manifest->affinity_count = cpus_count(cpus);
    manifest->cpu_quota = cgroup_quota(cpu_limits->cgroup);
}

gint64 cpu_limits_throttled_ns(CpuLimits *cpu_limits)
{
    cpu_limits->throttled += cgroup_take_throttled_ns(cpu_limits->cgroup);
    return cpu_limits->throttled;
}
