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
static void follow_group(CpuLimits *limits, gint32 pid)
{
    g_autofree char *membership = proc_read_file(pid, "cgroup");
    if (!membership || g_strcmp0(membership, limits->membership) == 0 || is_exiting(pid))
        return;
    g_autofree char *mounts = proc_read_file(getpid(), "mountinfo");
    cpu_limits_throttled_ns(limits);
    cgroup_free(limits->cgroup);
    limits->cgroup = cgroup_new(membership, mounts ? mounts : "");
    g_free(limits->membership);
    limits->membership = g_steal_pointer(&membership);
}

CpuLimits *cpu_limits_new(void)
{
    CpuLimits *limits = g_new0(CpuLimits, 1);
    sched_getaffinity(0, sizeof(Cpus), limits->inherited.sets);
    limits->online = cpus_online();
    limits->cgroup = cgroup_new("", "");
    follow_group(limits, getpid());
    return limits;
}

void cpu_limits_free(CpuLimits *limits)
{
    if (!limits)
        return;
    g_free(limits->membership);
    cgroup_free(limits->cgroup);
    g_free(limits);
}

/* Our own affinity is no bound: a thread may widen its own, as it must to reach an isolated CPU. */
static gboolean is_narrower(const CpuLimits *limits)
{
    return cpus_count(&limits->seen) < cpus_count(&limits->online);
}

static void add_affinities(CpuLimits *limits, gint32 pid)
{
    g_autoptr(GArray) tids = proc_list_threads(pid);
    for (guint i = 0; i < tids->len && is_narrower(limits); i++) {
        Cpus cpus = {0};
        sched_getaffinity(g_array_index(tids, gint32, i), sizeof cpus, cpus.sets);
        CPU_OR_S(sizeof cpus, limits->seen.sets, limits->seen.sets, cpus.sets);
    }
}

void cpu_limits_follow(CpuLimits *limits, const Program *program)
{
    if (program_exit_status(program) >= 0)
        return;
    if (program_pid(program))
        follow_group(limits, program_pid(program));
    if (program_pid(program) && is_narrower(limits))
        add_affinities(limits, program_pid(program));

    /* Finding the descendants reads all of /proc, so it is rare, and only for a pinned program. */
    if (!is_narrower(limits) || limits->looks++ % LOOKS_PER_SEARCH != 0)
        return;
    g_autoptr(GArray) processes = program_list_processes(program);
    for (guint i = 0; i < processes->len; i++)
        add_affinities(limits, g_array_index(processes, gint32, i));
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

gboolean cpu_limits_is_frozen(const CpuLimits *limits)
{
    return limits->cgroup && cgroup_is_frozen_in_place(limits->cgroup);
}

void cpu_limits_describe(const CpuLimits *limits, Manifest *manifest)
{
    const Cpus *cpus = cpus_count(&limits->seen) > 0 ? &limits->seen : &limits->inherited;
    g_free(manifest->online);
    manifest->online = format_list(&limits->online);
    g_free(manifest->affinity);
    manifest->affinity = format_list(cpus);
    manifest->affinity_count = cpus_count(cpus);
    manifest->cpu_quota = cgroup_quota(limits->cgroup);
}

gint64 cpu_limits_throttled_ns(CpuLimits *limits)
{
    limits->throttled += cgroup_take_throttled_ns(limits->cgroup);
    return limits->throttled;
}
