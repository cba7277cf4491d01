#include "attachment.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcvmarkers/module.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/procfs/proc.h"

/* The first number on a line of a process's status. -1 if there is none. */
static gint64 read_status(gint32 pid, const char *key)
{
    g_autofree char *status = proc_read_file(pid, "status");
    const char *at = status ? strstr(status, key) : NULL;
    return at ? g_ascii_strtoll(at + strlen(key), NULL, 10) : -1;
}

static gint64 read_uid(gint32 pid)
{
    return read_status(pid, "\nUid:");
}

static gboolean has_module(gint32 pid)
{
    g_autofree char *maps = proc_read_file(pid, "maps");
    return maps && strstr(maps, "/" CV_MODULE_FILE);
}

static gboolean sees_as_we_do(gint32 pid, const char *path)
{
    g_autofree char *theirs = g_strdup_printf("/proc/%d/root%s", pid, path);
    struct stat ours, its;
    return stat(path, &ours) == 0 && stat(theirs, &its) == 0 && ours.st_dev == its.st_dev &&
           ours.st_ino == its.st_ino;
}

static char *read_variable(gint32 pid, const char *prefix)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid);
    g_autofree char *text = NULL;
    gsize size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (gsize at = 0; at < size; at += strlen(text + at) + 1)
        if (g_str_has_prefix(text + at, prefix))
            return g_strdup(text + at + strlen(prefix));
    return NULL;
}

/* A service that sets its own title has overwritten its environment, so the account's is tried. */
static char *find_home(gint32 pid, uid_t uid)
{
    g_autofree char *home = read_variable(pid, "LTTNG_HOME=");
    if (!home)
        home = read_variable(pid, "HOME=");
    const struct passwd *user = home ? NULL : getpwuid(uid);
    if (user)
        home = g_strdup(user->pw_dir);
    return home && home[0] == '/' && sees_as_we_do(pid, home) ? g_steal_pointer(&home) : NULL;
}

static GArray *list_all(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GPtrArray) entries = directory_list("/proc");
    for (guint i = 0; i < entries->len; i++) {
        gint32 pid = (gint32)strtol(path_last_part(entries->pdata[i]), NULL, 10);
        if (pid > 0 && (geteuid() == 0 || read_uid(pid) == getuid()))
            g_array_append_val(pids, pid);
    }
    return pids;
}

static gboolean explain_absence(GPid root, gboolean is_apart, GError **error)
{
    if (!root)
        return fail(error, "There are no markers: no process that you can trace has the LTTng "
                           "module loaded. Start yours with CVMARKERS=on.");
    if (is_apart)
        return fail(error,
                    "There are no markers: process %d has a " SHARED_MEMORY " of its own, as in a "
                    "container, and cannot find an LTTng daemon outside. Run cvviz beside it.",
                    root);
    g_autofree char *maps = proc_read_file(root, "maps");
    if (!maps)
        return fail(error,
                    "There are no markers: process %d is another user's, or is closed to "
                    "debuggers, and --sudo does not reach LTTng. Run cvviz as root itself.",
                    root);
    return fail(error,
                "There are no markers: process %d has not loaded the LTTng module. To record "
                "them, start it with CVMARKERS=on.",
                root);
}

Attachment *attachment_find(GPid root, GError **error)
{
    g_autoptr(GArray) pids = root ? proc_list_family(root, NULL) : list_all();
    gboolean is_apart = FALSE;
    for (guint i = 0; i < pids->len; i++) {
        gint32 pid = g_array_index(pids, gint32, i);
        gint64 uid = read_uid(pid), gid = read_status(pid, "\nGid:");
        if (uid < 0 || gid < 0 || !has_module(pid))
            continue;
        if (!sees_as_we_do(pid, SHARED_MEMORY)) {
            is_apart = TRUE;
            continue;
        }
        Attachment found = {root, g_strdup_printf("process %d", pid), (uid_t)uid, (gid_t)gid,
                            find_home(pid, (uid_t)uid)};
        return g_memdup2(&found, sizeof found);
    }
    explain_absence(root, is_apart, error);
    return NULL;
}

void attachment_free(Attachment *attachment)
{
    if (!attachment)
        return;
    g_free(attachment->subject);
    g_free(attachment->home);
    g_free(attachment);
}

GArray *attachment_list_pids(const Attachment *attachment)
{
    return proc_list_family(attachment->root, NULL);
}
