#include "allowance.h"

#include <sched.h>
#include <unistd.h>

#include "cgroup.h"
#include "proc.h"

enum { MAX_CPUS = 8192, SETS = MAX_CPUS / CPU_SETSIZE, LOOKS_PER_SEARCH = 10 };

typedef struct {
    cpu_set_t sets[SETS];
} Cpus;

struct Allowance {
    Cpus inherited, seen;
    guint looks;
    char *membership;
    CpuLimit limit;
    gint64 throttled, last_reading;
};

static int count(const Cpus *cpus)
{
    return CPU_COUNT_S(sizeof *cpus, cpus->sets);
}

/* A process that has ended shows the root group of a version 1 hierarchy. */
static void follow_group(Allowance *allowance, gint32 pid)
{
    g_autofree char *membership = proc_read_file(pid, "cgroup");
    if (!membership || g_strcmp0(membership, allowance->membership) == 0)
        return;
    g_autofree char *mounts = proc_read_file(getpid(), "mountinfo");
    CpuLimit limit = cgroup_find_limit(membership, mounts ? mounts : "");
    g_free(allowance->membership);
    allowance->membership = g_steal_pointer(&membership);
    if (!limit.directory)
        return;
    allowance_throttled_ns(allowance);
    g_free(allowance->limit.directory);
    allowance->limit = limit;
    allowance->last_reading = cgroup_throttled_ns(&limit);
}

Allowance *allowance_new(void)
{
    Allowance *allowance = g_new0(Allowance, 1);
    sched_getaffinity(0, sizeof(Cpus), allowance->inherited.sets);
    follow_group(allowance, getpid());
    return allowance;
}

void allowance_free(Allowance *allowance)
{
    if (!allowance)
        return;
    g_free(allowance->membership);
    g_free(allowance->limit.directory);
    g_free(allowance);
}

static gboolean is_narrower(const Allowance *allowance)
{
    return count(&allowance->seen) < count(&allowance->inherited);
}

static void add_affinities(Allowance *allowance, gint32 pid)
{
    g_autoptr(GArray) tids = proc_list_threads(pid);
    for (guint i = 0; i < tids->len && is_narrower(allowance); i++) {
        Cpus cpus = {0};
        sched_getaffinity(g_array_index(tids, gint32, i), sizeof cpus, cpus.sets);
        CPU_OR_S(sizeof cpus, allowance->seen.sets, allowance->seen.sets, cpus.sets);
    }
}

void allowance_follow(Allowance *allowance, const Program *program)
{
    if (program_exit_status(program) >= 0 || program_pid(program) == 0)
        return;
    follow_group(allowance, program_pid(program));
    if (is_narrower(allowance))
        add_affinities(allowance, program_pid(program));

    /* Finding the descendants reads all of /proc, so it is rare, and only for a pinned program. */
    if (!is_narrower(allowance) || allowance->looks++ % LOOKS_PER_SEARCH != 0)
        return;
    g_autoptr(GArray) processes = program_list_processes(program);
    for (guint i = 0; i < processes->len; i++)
        add_affinities(allowance, g_array_index(processes, gint32, i));
}

void allowance_describe(const Allowance *allowance, Manifest *manifest)
{
    const Cpus *cpus = count(&allowance->seen) > 0 ? &allowance->seen : &allowance->inherited;
    GString *text = g_string_new(NULL);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof *cpus, cpus->sets))
            continue;
        if (cpu == 0 || !CPU_ISSET_S(cpu - 1, sizeof *cpus, cpus->sets))
            g_string_append_printf(text, "%s%d", text->len ? "," : "", cpu);
        else if (!CPU_ISSET_S(cpu + 1, sizeof *cpus, cpus->sets))
            g_string_append_printf(text, "-%d", cpu);
    }
    g_free(manifest->affinity);
    manifest->affinity = g_string_free(text, FALSE);
    manifest->affinity_count = count(cpus);
    manifest->cpu_quota = allowance->limit.quota;
}

gint64 allowance_throttled_ns(Allowance *allowance)
{
    /* A group that has been removed reads as 0. */
    gint64 reading = MAX(cgroup_throttled_ns(&allowance->limit), allowance->last_reading);
    allowance->throttled += reading - allowance->last_reading;
    allowance->last_reading = reading;
    return allowance->throttled;
}
