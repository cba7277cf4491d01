#include "placeholder.h"

#include <dlfcn.h>
#include <lttng/ust-version.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewer/format/error.h"
#include "viewer/record/privileged/message.h"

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
    if (message_receive(socket, &go, sizeof go, NULL) == sizeof go) {
        if (!dlopen(TRACER, RTLD_NOW))
            g_strlcpy(answer, dlerror(), sizeof answer);
        message_send(socket, answer, sizeof answer, MESSAGE_NO_FD);
    }
    _exit(0);
}

gboolean placeholder_start(Placeholder *placeholder, const char *home, GError **error)
{
    placeholder->pid = message_fork(&placeholder->socket);
    if (placeholder->pid == 0)
        run(home, placeholder->socket);
    return placeholder->pid > 0 || fail_errno(error, "cannot start a process to join LTTng");
}

gboolean placeholder_join(const Placeholder *placeholder, GError **error)
{
    char answer[256];
    if (!message_send(placeholder->socket, "", 1, MESSAGE_NO_FD) ||
        message_receive(placeholder->socket, answer, sizeof answer, NULL) != sizeof answer)
        return fail(error, "a process died as it joined LTTng, as when /dev/shm is full");
    return !*answer || fail(error, "cannot load LTTng-UST: %s", answer);
}

void placeholder_clear(Placeholder *placeholder)
{
    if (placeholder->pid > 0) {
        close(placeholder->socket);
        waitpid(placeholder->pid, NULL, 0);
    }
    *placeholder = (Placeholder){0};
}
