#include "quiet-cores.h"

#include <stdlib.h>
#include <string.h>

#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"

/*
 * /proc does not tell a running thread from one that starves behind it, but only the first must
 * have used that much time. Half is allowed for a hypervisor, and two steps of the kernel's count.
 */
static gboolean may_have_run_since(const ProcStat *thread, gint64 since)
{
    return thread->cpu_time + 20 * MILLISECOND >= (clock_now() - since) / 2;
}

static void look_at_process(gint32 pid, const GPtrArray *streams, gint64 since, gint64 drained,
                            CtfStream *looks)
{
    g_autoptr(GArray) tids = proc_list_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        gint32 tid = g_array_index(tids, gint32, i);
        g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
        g_autofree char *text = proc_read_file(pid, name);
        ProcStat thread, process;
        if (!text || !proc_parse_stat(text, &thread) || thread.state != 'R' ||
            (guint)thread.cpu >= streams->len || !streams->pdata[thread.cpu] ||
            !may_have_run_since(&thread, since) || !proc_read_stat(pid, &process))
            continue;
        CTF_WRITE(streams->pdata[thread.cpu], KERNEL_TASK, drained, NUMBER(tid), NUMBER(pid),
                  TEXT(thread.name), NUMBER(thread.is_kernel_thread), TEXT(process.name));
        CTF_WRITE(looks, KERNEL_LOOK, clock_now(), NUMBER(tid), NUMBER(SEEN_RUNNING),
                  NUMBER(thread.cpu), NUMBER(0));
    }
}

static gboolean has_quiet_core(const GPtrArray *streams)
{
    for (guint i = 0; i < streams->len; i++)
        if (streams->pdata[i])
            return TRUE;
    return FALSE;
}

/* The fourth field of /proc/loadavg begins with the number of runnable threads, ours among them. */
static gboolean are_others_runnable(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/loadavg", &text, NULL, NULL);
    return !text || !strstr(text, " 1/");
}

void quiet_cores_look(const GPtrArray *streams, gint64 since, gint64 drained, CtfStream *looks)
{
    if (!has_quiet_core(streams) || !proc_is_ours() || !are_others_runnable())
        return;
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));)
        if (g_ascii_isdigit(*name))
            look_at_process((gint32)strtol(name, NULL, 10), streams, since, drained, looks);
}
