#include "target.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/error.h"
#include "viewer/record/procfs/proc.h"

GStrv target_arguments(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *text = NULL;
    gsize length = 0;
    g_file_get_contents(path, &text, &length, NULL);
    /* A process that has retitled itself pads the title with empty words. */
    while (length > 0 && !text[length - 1])
        length--;
    GPtrArray *words = g_ptr_array_new();
    for (gsize at = 0; at < length; at += strlen(text + at) + 1)
        g_ptr_array_add(words, g_strdup(text + at));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

GStrv target_command(GPid pid)
{
    g_auto(GStrv) words = target_arguments(pid);
    if (words[0])
        return g_steal_pointer(&words);
    ProcStat stat = {.name = "unknown"};
    proc_read_stat(pid, &stat);
    return g_strdupv((char *[]){stat.name, NULL});
}

static gboolean is_called(GPid pid, const char *name)
{
    ProcStat stat;
    if (pid == getpid() || !proc_read_stat(pid, &stat) || proc_has_ended(&stat))
        return FALSE;
    g_auto(GStrv) command = target_command(pid);
    g_autofree char *base = g_path_get_basename(command[0]);
    return g_str_equal(stat.name, name) || g_str_equal(base, name) || g_str_equal(command[0], name);
}

/* A server's workers have its name, and are recorded with it. */
static GPid find_by_name(const char *name, GError **error)
{
    enum { MOST_LISTED = 10 };
    g_autoptr(GArray) processes = proc_find_descendants(0, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    GPid found = 0;
    int count = 0;
    for (guint i = 0; i < processes->len; i++) {
        GPid pid = g_array_index(processes, gint32, i);
        ProcStat stat;
        if (!is_called(pid, name) || !proc_read_stat(pid, &stat) || is_called(stat.parent, name))
            continue;
        found = pid;
        if (count++ < MOST_LISTED)
            g_string_append_printf(list, "%s%d", list->len ? ", " : "", pid);
    }
    if (count == 0)
        fail(error, "no running process is called \"%s\". ps -e lists them.", name);
    else if (count > 1)
        fail(error, "%d processes are called \"%s\": %s. Give --pid the id of one.", count, name,
             list->str);
    return count == 1 ? found : 0;
}

static GPid find_by_id(guint64 id, GError **error)
{
    ProcStat stat;
    GPid pid = id <= G_MAXINT32 ? proc_read_pid((gint32)id) : 0;
    if (!pid || !proc_read_stat(pid, &stat) || proc_has_ended(&stat))
        fail(error, "no running process has the id %" G_GUINT64_FORMAT ". ps -e lists them.", id);
    else if (stat.is_kernel_thread)
        fail(error, "%d is a thread of the kernel. Use --all to see those.", pid);
    else
        return pid;
    return 0;
}

GPid target_find(const char *wanted, GError **error)
{
    guint64 id;
    if (!proc_is_ours())
        return fail(error, "/proc is not that of this PID namespace. Mount one that is, as "
                           "unshare --mount-proc does.");
    return g_ascii_string_to_unsigned(wanted, 10, 0, G_MAXUINT64, &id, NULL)
               ? find_by_id(id, error)
               : find_by_name(wanted, error);
}

gboolean target_check_owner(GPid pid, GError **error)
{
    /* The files of a process that has changed its ids, or may not dump core, belong to root. */
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    struct stat status;
    return stat(path, &status) < 0 || status.st_uid == geteuid() ||
           fail(error,
                "process %d belongs to another user, or forbids being looked into. Add "
                "--sudo.",
                pid);
}
