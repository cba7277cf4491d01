#include "system-calls.h"

#include <linux/futex.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/wait.h>

struct SystemCall {
    const char *name;
    ArgumentRole roles[CALL_ARGUMENTS];
};

/* clang-format off */
static const SystemCall calls[] = {
    {"futex", {ARGUMENT_FUTEX, ARGUMENT_FUTEX_OPERATION, ARGUMENT_FUTEX_VALUE, ARGUMENT_TIMEOUT}},
    {"futex_wait", {ARGUMENT_FUTEX, [4] = ARGUMENT_TIMEOUT}},
    {"futex_waitv", {ARGUMENT_FUTEX_LIST, ARGUMENT_FUTEX_COUNT, [3] = ARGUMENT_TIMEOUT}},

    {"poll", {ARGUMENT_POLL_LIST, ARGUMENT_DESCRIPTOR_COUNT, ARGUMENT_TIMEOUT_MS}},
    {"ppoll", {ARGUMENT_POLL_LIST, ARGUMENT_DESCRIPTOR_COUNT, ARGUMENT_TIMEOUT}},
    {"ppoll_time64", {ARGUMENT_POLL_LIST, ARGUMENT_DESCRIPTOR_COUNT, ARGUMENT_TIMEOUT}},
    {"select", {ARGUMENT_DESCRIPTOR_COUNT, [4] = ARGUMENT_TIMEOUT}},
    {"_newselect", {ARGUMENT_DESCRIPTOR_COUNT, [4] = ARGUMENT_TIMEOUT}},
    {"pselect6", {ARGUMENT_DESCRIPTOR_COUNT, [4] = ARGUMENT_TIMEOUT}},
    {"pselect6_time64", {ARGUMENT_DESCRIPTOR_COUNT, [4] = ARGUMENT_TIMEOUT}},
    {"epoll_wait", {ARGUMENT_DESCRIPTOR, [3] = ARGUMENT_TIMEOUT_MS}},
    {"epoll_pwait", {ARGUMENT_DESCRIPTOR, [3] = ARGUMENT_TIMEOUT_MS}},
    {"epoll_pwait2", {ARGUMENT_DESCRIPTOR, [3] = ARGUMENT_TIMEOUT}},
    {"io_uring_enter", {ARGUMENT_DESCRIPTOR}},

    {"read", {ARGUMENT_DESCRIPTOR}},      {"write", {ARGUMENT_DESCRIPTOR}},
    {"readv", {ARGUMENT_DESCRIPTOR}},     {"writev", {ARGUMENT_DESCRIPTOR}},
    {"pread64", {ARGUMENT_DESCRIPTOR}},   {"pwrite64", {ARGUMENT_DESCRIPTOR}},
    {"preadv", {ARGUMENT_DESCRIPTOR}},    {"pwritev", {ARGUMENT_DESCRIPTOR}},
    {"preadv2", {ARGUMENT_DESCRIPTOR}},   {"pwritev2", {ARGUMENT_DESCRIPTOR}},
    {"recvfrom", {ARGUMENT_DESCRIPTOR}},  {"sendto", {ARGUMENT_DESCRIPTOR}},
    {"recvmsg", {ARGUMENT_DESCRIPTOR}},   {"sendmsg", {ARGUMENT_DESCRIPTOR}},
    {"recvmmsg", {ARGUMENT_DESCRIPTOR}},  {"sendmmsg", {ARGUMENT_DESCRIPTOR}},
    {"accept", {ARGUMENT_DESCRIPTOR}},    {"accept4", {ARGUMENT_DESCRIPTOR}},
    {"connect", {ARGUMENT_DESCRIPTOR}},   {"getdents64", {ARGUMENT_DESCRIPTOR}},
    {"fsync", {ARGUMENT_DESCRIPTOR}},     {"fdatasync", {ARGUMENT_DESCRIPTOR}},
    {"syncfs", {ARGUMENT_DESCRIPTOR}},    {"sync_file_range", {ARGUMENT_DESCRIPTOR}},
    {"ftruncate", {ARGUMENT_DESCRIPTOR}}, {"fallocate", {ARGUMENT_DESCRIPTOR}},
    {"readahead", {ARGUMENT_DESCRIPTOR}}, {"fadvise64", {ARGUMENT_DESCRIPTOR}},
    {"flock", {ARGUMENT_DESCRIPTOR}},     {"ioctl", {ARGUMENT_DESCRIPTOR}},
    {"fcntl", {ARGUMENT_DESCRIPTOR, ARGUMENT_FCNTL_COMMAND}},

    {"close", {ARGUMENT_CLOSED}},
    {"close_range", {ARGUMENT_CLOSED, ARGUMENT_LAST_CLOSED}},
    {"dup", {ARGUMENT_DUPLICATED}},
    {"dup2", {ARGUMENT_DUPLICATED, ARGUMENT_CLOSED}},
    {"dup3", {ARGUMENT_DUPLICATED, ARGUMENT_CLOSED}},

    {"wait4", {ARGUMENT_CHILD}},
    {"waitpid", {ARGUMENT_CHILD}},
    {"waitid", {ARGUMENT_ID_TYPE, ARGUMENT_CHILD}},

    {"nanosleep", {ARGUMENT_TIMEOUT}},
    {"clock_nanosleep", {[2] = ARGUMENT_TIMEOUT}},
    {"rt_sigtimedwait", {[2] = ARGUMENT_TIMEOUT}},
    {"semtimedop", {[3] = ARGUMENT_TIMEOUT}},
    {"mq_timedreceive", {[4] = ARGUMENT_TIMEOUT}},
    {"mq_timedsend", {[4] = ARGUMENT_TIMEOUT}},
};
/* clang-format on */

/* This runs for each wait. Comparing the first letter spares nearly all calls of strcmp(). */
const SystemCall *system_call_find(const char *name)
{
    static const SystemCall other = {.name = ""};
    for (gsize i = 0; name && i < G_N_ELEMENTS(calls); i++)
        if (*calls[i].name == *name && g_str_equal(calls[i].name, name))
            return &calls[i];
    return &other;
}

gboolean system_call_takes(const SystemCall *call, ArgumentRole role)
{
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        if (call->roles[i] == role)
            return TRUE;
    return FALSE;
}

/* The upper half of a register that holds an int can be anything, so each is cut to its type. */
static void decode_argument(CallArguments *arguments, ArgumentRole role, guint64 raw)
{
    switch (role) {
    case ARGUMENT_DESCRIPTOR:
        arguments->descriptor = (int)raw;
        break;
    case ARGUMENT_DUPLICATED:
        arguments->duplicated = (int)raw;
        break;
    case ARGUMENT_CLOSED:
        arguments->first_closed = arguments->last_closed = (int)raw;
        break;
    case ARGUMENT_LAST_CLOSED:
        arguments->last_closed = (int)MIN((guint32)raw, G_MAXINT);
        break;
    case ARGUMENT_POLL_LIST:
        arguments->poll_list = raw;
        break;
    case ARGUMENT_DESCRIPTOR_COUNT:
        arguments->descriptor_count = (int)raw;
        break;
    case ARGUMENT_FUTEX:
    case ARGUMENT_FUTEX_LIST:
        *(role == ARGUMENT_FUTEX ? &arguments->futex : &arguments->futex_list) = raw;
        /* The calls that take no operation do this one. */
        arguments->operation = FUTEX_WAIT_BITSET;
        break;
    case ARGUMENT_FUTEX_OPERATION:
    case ARGUMENT_FCNTL_COMMAND:
        arguments->operation = (guint32)raw;
        break;
    case ARGUMENT_FUTEX_VALUE:
        arguments->futex_value = (guint32)raw;
        break;
    case ARGUMENT_FUTEX_COUNT:
        arguments->futex_count = (guint32)raw;
        break;
    case ARGUMENT_CHILD:
        arguments->child = MAX((gint32)raw, 0);
        break;
    case ARGUMENT_TIMEOUT:
        arguments->has_timeout = raw != 0;
        break;
    case ARGUMENT_TIMEOUT_MS:
        arguments->has_timeout = (int)raw >= 0;
        break;
    case ARGUMENT_ID_TYPE:
    case ARGUMENT_OTHER:
        break;
    }
}

CallArguments system_call_decode(const SystemCall *call, const guint64 raw[CALL_ARGUMENTS])
{
    CallArguments arguments = {.descriptor = -1,
                               .duplicated = -1,
                               .first_closed = -1,
                               .last_closed = -1,
                               .descriptor_count = -1};
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        decode_argument(&arguments, call->roles[i], raw[i]);
    if (call->roles[0] == ARGUMENT_ID_TYPE && (int)raw[0] != P_PID)
        arguments.child = 0;
    return arguments;
}

guint32 system_call_joined_value(guint32 operation, guint32 futex_value)
{
    return operation & FUTEX_PRIVATE_FLAG ? 0 : futex_value;
}

const char *system_call_name(guint32 architecture, int number)
{
    /* libseccomp 2.5.0 lacks these. They have the same numbers on all machines but MIPS. */
    enum { CLOSE_RANGE = 436, FUTEX2_WAIT = 455 };
    if (number == CLOSE_RANGE || number == FUTEX2_WAIT)
        return g_intern_string(number == CLOSE_RANGE ? "close_range" : "futex_wait");
    char *name = seccomp_syscall_resolve_num_arch(architecture, number);
    const char *interned = g_intern_string(name);
    free(name);
    return interned;
}
