#include "proc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "viewer/record/clock.h"

/* The kernel's PF_KTHREAD. */
enum { FLAG_KERNEL_THREAD = 0x00200000 };

typedef struct {
    gint32 pid, parent;
} Link;

char *proc_read_file(gint32 pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

gboolean proc_parse_stat(const char *text, ProcStat *stat)
{
    /* As proc(5) numbers them. */
    enum { PARENT = 4, FLAGS = 9, USER = 14, SYSTEM, THREADS = 20, BIRTH = 22, SIZE };
    enum { STACK = 28, CPU = 39 };
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || close < open || strlen(close) < sizeof ") R")
        return FALSE;
    guint64 fields[CPU + 1];
    char *cursor = (char *)close + strlen(") R");
    for (int i = PARENT; i <= CPU; i++)
        fields[i] = strtoull(cursor, &cursor, 10);
    *stat = (ProcStat){.state = close[2],
                       .parent = (gint32)fields[PARENT],
                       .is_kernel_thread = (fields[FLAGS] & FLAG_KERNEL_THREAD) != 0,
                       .cpu = (int)fields[CPU],
                       .threads = (int)fields[THREADS],
                       .cpu_time = (gint64)(fields[USER] + fields[SYSTEM]) *
                                   (SECOND / sysconf(_SC_CLK_TCK)),
                       .system_time = (gint64)fields[SYSTEM] * (SECOND / sysconf(_SC_CLK_TCK)),
                       .birth = fields[BIRTH],
                       .size = fields[SIZE],
                       .stack_start = fields[STACK]};
    g_strlcpy(stat->name, open + 1, MIN(sizeof stat->name, (gsize)(close - open)));
    return TRUE;
}

gboolean proc_read_stat(gint32 pid, ProcStat *stat)
{
    g_autofree char *text = proc_read_file(pid, "stat");
    return text && proc_parse_stat(text, stat);
}

/* The number, the arguments unless the number is -1, and two registers. Or else "running". */
gboolean proc_parse_system_call(const char *text, ProcSystemCall *call)
{
    char *cursor = NULL;
    *call = (ProcSystemCall){.number = text ? strtoll(text, &cursor, 10) : 0};
    if (!text || cursor == text)
        return FALSE;
    for (int i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(cursor, &cursor, 16);
    call->stack_pointer = strtoull(cursor, &cursor, 16);
    call->program_counter = strtoull(cursor, &cursor, 16);
    return TRUE;
}

gint64 proc_birth_time(const ProcStat *stat)
{
    gint64 suspended = clock_read(CLOCK_BOOTTIME) - clock_now();
    return (gint64)stat->birth * (SECOND / sysconf(_SC_CLK_TCK)) - suspended;
}

gboolean proc_is_gone(gint32 pid)
{
    ProcStat stat;
    return (kill(pid, 0) < 0 && errno == ESRCH) ||
           (proc_read_stat(pid, &stat) && proc_has_ended(&stat) && proc_is_ours());
}

gboolean proc_is_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && strtol(self, NULL, 10) == getpid();
}

gint32 proc_last_id(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/loadavg", &text, NULL, NULL);
    const char *last = text ? strrchr(text, ' ') : NULL;
    return last ? (gint32)strtol(last, NULL, 10) : 0;
}

gint32 proc_read_pid(gint32 tid)
{
    g_autofree char *text = proc_read_file(tid, "status");
    g_auto(GStrv) halves = g_strsplit(text ? text : "", "\nTgid:", 2);
    return g_strv_length(halves) == 2 ? (gint32)strtol(halves[1], NULL, 10) : 0;
}

GArray *proc_list_threads(gint32 pid)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));)
        g_array_append_vals(tids, &(gint32){(gint32)strtol(name, NULL, 10)}, 1);
    return tids;
}

static GArray *read_links(void)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        gint32 pid = (gint32)strtol(name, NULL, 10);
        ProcStat stat;
        if (pid > 0 && proc_read_stat(pid, &stat) && !stat.is_kernel_thread)
            g_array_append_vals(links, &(Link){pid, stat.parent}, 1);
    }
    return links;
}

GArray *proc_find_descendants(gint32 root, GHashTable *except)
{
    g_autoptr(GArray) links = read_links();
    GArray *found = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_val(found, root);
    /* The second bound ends a cycle, which ids reused during the scan could fake. */
    for (guint i = 0; i < found->len && found->len <= links->len + 1; i++) {
        for (guint j = 0; j < links->len; j++) {
            Link link = g_array_index(links, Link, j);
            if (link.parent == g_array_index(found, gint32, i) &&
                !(except && g_hash_table_contains(except, GINT_TO_POINTER(link.pid))))
                g_array_append_val(found, link.pid);
        }
    }
    return g_array_remove_index(found, 0);
}

GArray *proc_list_family(gint32 root, GHashTable *except)
{
    GArray *family = proc_find_descendants(root, except);
    return root ? g_array_prepend_val(family, root) : family;
}
