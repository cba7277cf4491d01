#include "caller.h"

#include <grp.h>
#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"

static guint32 id_in(const char *variable)
{
    const char *text = g_getenv(variable);
    return text ? (guint32)g_ascii_strtoull(text, NULL, 10) : 0;
}

gboolean caller_used_sudo(void)
{
    return geteuid() == 0 && id_in("SUDO_UID") != 0 && g_getenv("SUDO_GID");
}

gboolean caller_become(uid_t uid, gid_t gid, const char *name, GError **error)
{
    if ((name ? initgroups(name, gid) : setgroups(0, NULL)) < 0 || setresgid(gid, gid, gid) < 0 ||
        setresuid(uid, uid, uid) < 0)
        return fail_errno(error, "cannot become user %u", uid);
    return TRUE;
}

char *caller_leave_sudo(GError **error)
{
    uid_t uid = id_in("SUDO_UID");
    const struct passwd *user = getpwuid(uid);
    g_autofree char *name = user ? g_strdup(user->pw_name) : NULL;
    if (user) {
        g_setenv("HOME", user->pw_dir, TRUE);
        g_setenv("USER", name, TRUE);
        g_setenv("LOGNAME", name, TRUE);
    }
    if (!caller_become(uid, id_in("SUDO_GID"), name, error))
        return NULL;
    return name ? g_steal_pointer(&name) : g_strdup_printf("user %u", uid);
}

gboolean caller_sees_directory(const char *path)
{
    if (!caller_used_sudo())
        return g_file_test(path, G_FILE_TEST_IS_DIR);
    /* Root's rights are still needed, so a child gives them up. */
    pid_t child = fork();
    if (child == 0)
        _exit(!caller_leave_sudo(NULL) || !g_file_test(path, G_FILE_TEST_IS_DIR));
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
