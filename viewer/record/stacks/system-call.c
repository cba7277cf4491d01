#include "system-call.h"

#include <linux/futex.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/wait.h>

const char *system_call_name(guint64 number)
{
    static const char *names[1024];
    if (number >= G_N_ELEMENTS(names))
        return "";
    if (!names[number]) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)number);
        names[number] = g_intern_string(name ? name : "");
        free(name);
    }
    return names[number];
}

static gboolean has_timeout(const char *call, const guint64 *argument)
{
    static const struct {
        const char *call;
        int argument;
        gboolean is_pointer; /* or else milliseconds, and negative for none */
    } timeouts[] = {
        {"futex", 3, TRUE},           {"futex_waitv", 3, TRUE},  {"poll", 2, FALSE},
        {"ppoll", 2, TRUE},           {"select", 4, TRUE},       {"pselect6", 4, TRUE},
        {"epoll_wait", 3, FALSE},     {"epoll_pwait", 3, FALSE}, {"epoll_pwait2", 3, TRUE},
        {"rt_sigtimedwait", 2, TRUE}, {"semtimedop", 3, TRUE},   {"mq_timedreceive", 4, TRUE},
        {"mq_timedsend", 4, TRUE},    {"nanosleep", 0, TRUE},    {"clock_nanosleep", 2, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(timeouts); i++) {
        guint64 value = argument[timeouts[i].argument];
        if (g_str_equal(call, timeouts[i].call))
            return timeouts[i].is_pointer ? value != 0 : (int)value >= 0;
    }
    /* A wait that a signal broke off is restarted this way only if it has one. */
    return g_str_equal(call, "restart_syscall");
}

Awaited system_call_describe(const char *call, const Machine *machine, Site *site)
{
    guint64 argument[ARCH_ARGUMENTS];
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        argument[i] = machine->registers[arch.arguments[i]];
    site->has_timeout = has_timeout(call, argument);
    Awaited awaited = {.descriptor = -1};
    if (g_str_equal(call, "futex")) {
        awaited.futex = argument[0];
        site->operation = argument[1];
        /* A join waits, not privately, for a word that holds the thread's id. */
        site->value = argument[1] & FUTEX_PRIVATE_FLAG ? 0 : argument[2];
    } else if (system_call_takes_descriptor(call)) {
        awaited.descriptor = (int)argument[0];
    } else if (g_str_equal(call, "poll") || g_str_equal(call, "ppoll")) {
        site->value = argument[1] > 0;
        if (argument[1] == 1)
            machine_read(machine, argument[0], &awaited.descriptor, sizeof awaited.descriptor);
    } else if (g_str_equal(call, "select") || g_str_equal(call, "pselect6")) {
        site->value = (int)argument[0] > 0;
    } else if (g_str_equal(call, "wait4")) {
        site->value = MAX((int)argument[0], 0);
    } else if (g_str_equal(call, "waitid") && argument[0] == P_PID) {
        site->value = argument[1];
    }
    return awaited;
}
