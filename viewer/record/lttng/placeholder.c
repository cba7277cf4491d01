#include "placeholder.h"

#include <dlfcn.h>
#include <lttng/ust-version.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"

#define TRACER "liblttng-ust.so." G_STRINGIFY(LTTNG_UST_LIB_SONAME_MAJOR)
#define JOINING_TIMEOUT_MS "10000"

/* The tracer's constructor joins the daemon. The answer is empty, or says why it did not load. */
G_GNUC_NORETURN static void run(const char *home, int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    g_setenv("LTTNG_HOME", home, TRUE);
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", JOINING_TIMEOUT_MS, TRUE);
    g_setenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", TRUE);
    char go, answer[256] = "";
    if (recv(socket, &go, sizeof go, 0) == sizeof go) {
        if (!dlopen(TRACER, RTLD_NOW))
            g_strlcpy(answer, dlerror(), sizeof answer);
        send(socket, answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

gboolean placeholder_start(Placeholder *placeholder, const char *home, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    *placeholder = (Placeholder){fork(), ends[0]};
    if (placeholder->pid == 0) {
        close(ends[0]);
        run(home, ends[1]);
    }
    gboolean ok = placeholder->pid > 0 || fail_errno(error, "cannot fork");
    close(ends[1]);
    return ok;
}

gboolean placeholder_join(const Placeholder *placeholder, GError **error)
{
    char answer[256];
    if (send(placeholder->socket, "", 1, MSG_NOSIGNAL) < 0 ||
        recv(placeholder->socket, answer, sizeof answer, 0) != sizeof answer)
        return fail(error, "a process died as it joined LTTng, as when /dev/shm is full");
    return !*answer || fail(error, "cannot load LTTng-UST: %s", answer);
}

void placeholder_clear(Placeholder *placeholder)
{
    if (placeholder->pid)
        close(placeholder->socket);
    if (placeholder->pid > 0)
        waitpid(placeholder->pid, NULL, 0);
    *placeholder = (Placeholder){0};
}
