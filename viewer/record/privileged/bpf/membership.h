/* Which tasks are the program's. */
#pragma once

#include "scratch.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, MOST_PIDS / PIDS_AN_ENTRY);
    __type(key, __u32);
    __type(value, __u64);
} members SEC(".maps");

/* The process's id in the helper's PID namespace, or 0 if it has none there. */
__attribute__((noinline)) int find_inner_pid(__u64 address)
{
    struct pid *pid = (struct pid *)address; /* NOLINT(performance-no-int-to-ptr) */
    unsigned deepest = BPF_CORE_READ(pid, level);
    for (unsigned level = 1; level <= MOST_PID_LEVELS && level <= deepest; level++) {
        struct upid *inner =
            (void *)((char *)pid->numbers + (__u64)level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(inner, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(inner, nr);
    }
    return 0;
}

INLINE __u8 *find_membership(const struct task_struct *task)
{
    __u32 pid = settings.pid_namespace
                    ? find_inner_pid((__u64)BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]))
                    : task->tgid;
    __u32 index = pid / PIDS_AN_ENTRY;
    __u8 *entry = pid ? bpf_map_lookup_elem(&members, &index) : NULL;
    return entry ? entry + pid % PIDS_AN_ENTRY : NULL;
}

INLINE Membership membership_of(const struct task_struct *task)
{
    if (settings.is_for_machine)
        return task->pid ? MEMBERSHIP_RESTRICTED : MEMBERSHIP_NONE;
    const __u8 *membership = find_membership(task);
    return membership && *membership != MEMBERSHIP_LAUNCHER ? *membership : MEMBERSHIP_NONE;
}
