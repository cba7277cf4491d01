/*
 * The pool has a thread for each core that it can see. Under a CPU quota, as in a container, the
 * threads use up each period's allowance early and the kernel stops them all until the next.
 *
 *     systemd-run --scope -p CPUQuota=120% cvviz run -- examples/patterns/cpu-throttling
 *
 * With --fixed the pool has a thread for each whole core of the quota. That gains no throughput,
 * but no request stalls half done.
 */
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"

enum { REQUESTS_PER_CORE = 210, REQUEST_STEPS = 1000000 };

static int request_count;
static atomic_int next_request;
static atomic_ulong checksum;

/* The nth number in one of a control group's files, or 0 if there is none. */
static long read_setting(const char *mount, const char *group, const char *name, int nth)
{
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text, "/sys/fs/cgroup%s%s/%s", mount, group, name);
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    long value = 0;
    char *next = fgets(text, sizeof text, file);
    for (int i = 0; next && i <= nth; i++)
        value = strtol(next, &next, 10);
    fclose(file);
    return value;
}

/* Looks at this process's own group, in either version of cgroups, and not at its ancestors. */
static int cores_within_quota(int cores)
{
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return cores;
    long quota = 0, period = 0;
    char line[PATH_MAX];
    while (quota <= 0 && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0) {
            quota = read_setting("", group, "cpu.max", 0);
            period = read_setting("", group, "cpu.max", 1);
        } else if (group && (strstr(line, ":cpu:") || strstr(line, ":cpu,"))) {
            quota = read_setting("/cpu", group, "cpu.cfs_quota_us", 0);
            period = read_setting("/cpu", group, "cpu.cfs_period_us", 0);
        }
    }
    fclose(groups);
    if (quota <= 0 || period <= 0 || quota / period >= cores)
        return cores;
    return quota < period ? 1 : (int)(quota / period);
}

NAMED static unsigned long answer_request(unsigned long state)
{
    for (int i = 0; i < REQUEST_STEPS; i++)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
    return state;
}

static void *answer_requests(void *unused)
{
    for (int request = next_request++; request < request_count; request = next_request++)
        checksum ^= answer_request(request);
    return unused;
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "[--fixed]");
    int cores = example_cores();
    int threads = example_has("--fixed") ? cores_within_quota(cores) : cores;
    request_count = REQUESTS_PER_CORE * cores;
    team_run("handler", threads, answer_requests);
    printf("Answered %d requests with a pool of %d, checksum %lx\n", request_count, threads,
           (unsigned long)checksum);
    return 0;
}
