#include "members.h"

struct Members {
    gint32 launcher;
    guint8 is_member[MOST_PIDS]; /* until a fork gives the id to another */
};

Members *members_new(gint32 launcher)
{
    Members *members = g_new0(Members, 1);
    members->launcher = launcher;
    return members;
}

void members_free(Members *members)
{
    g_free(members);
}

static gboolean has(const Members *members, gint32 pid)
{
    return pid > 0 && pid < MOST_PIDS && members->is_member[pid];
}

static void set(Members *members, gint32 pid, gboolean is_member)
{
    if (pid > 0 && pid < MOST_PIDS)
        members->is_member[pid] = is_member;
}

gboolean members_add(Members *members, gint32 pid)
{
    gboolean was_one = has(members, pid);
    set(members, pid, TRUE);
    return !was_one && has(members, pid);
}

gboolean members_observe(Members *members, const Record *record)
{
    const ForkRecord *fork = record->body;
    if (record->source == SOURCE_MAPPINGS)
        return record->type == PERF_RECORD_LOST ||
               ((record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM) &&
                has(members, record->pid));
    if (record->type == PERF_RECORD_FORK && fork->pid == fork->tid)
        set(members, fork->pid,
            has(members, fork->parent_pid) ||
                (members->launcher && fork->parent_pid == members->launcher));
    else if (record->flags & IS_RESTRICTED)
        set(members, record->pid, FALSE);
    return TRUE;
}
