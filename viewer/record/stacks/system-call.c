#include "system-call.h"

#include <linux/futex.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "viewer/format/futex-words.h"

const char *system_call_name(guint64 number)
{
    /* An older libseccomp lacks this one. Its number is the same on x86-64 and aarch64. */
    static const char *names[1024] = {[455] = "futex_wait"};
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
        {"futex_wait", 4, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(timeouts); i++) {
        guint64 value = argument[timeouts[i].argument];
        if (g_str_equal(call, timeouts[i].call))
            return timeouts[i].is_pointer ? value != 0 : (int)value >= 0;
    }
    /* A wait that a signal broke off is restarted this way only if it has one. */
    return g_str_equal(call, "restart_syscall");
}

static gboolean stack_has(const guint64 *slots, gsize count, guint64 value)
{
    for (gsize i = 0; i < count; i++)
        if (slots[i] == value)
            return TRUE;
    return FALSE;
}

/*
 * How far into its condition the pair of this futex word is, or 0 if it is no condition's. glibc
 * moved the pair in 2.41 and in updates of older releases, so a version would not tell. But every
 * waiter has a record for cancellation on its stack, whose second member points to the condition,
 * and has a pointer to that record there too.
 */
static guint32 find_condition_words(const Machine *machine, guint64 word)
{
    guint64 slots[128], pair = word & ~(guint64)7;
    gsize count = MIN(machine->stack_size / sizeof *slots, G_N_ELEMENTS(slots));
    if (count == 0 || !machine_read(machine, machine->stack_base, slots, count * sizeof *slots))
        return 0;
    for (gsize i = 1; i < count; i++)
        if ((pair - slots[i] == CONDITION_WORDS_OLD || pair - slots[i] == CONDITION_WORDS_NEW) &&
            stack_has(slots, count, machine->stack_base + (i - 1) * sizeof *slots))
            return (guint32)(pair - slots[i]);
    return 0;
}

static guint32 find_futex_value(const Machine *machine, const guint64 *argument)
{
    gboolean may_be_condition = (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    guint32 words = may_be_condition ? find_condition_words(machine, argument[0]) : 0;
    /* A join waits, not privately, for a word that holds the thread's id or its state. */
    return words || (argument[1] & FUTEX_PRIVATE_FLAG) ? words : (guint32)argument[2];
}

/* As for a poll, there is an object only if it is the only one. 0 if the list is not in the copy.
 */
static guint64 find_listed_futex(const Machine *machine, const guint64 *argument)
{
    struct {
        guint64 value, address;
    } first;
    return (guint32)argument[1] == 1 && machine_read(machine, argument[0], &first, sizeof first)
               ? first.address
               : 0;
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
        site->value = find_futex_value(machine, argument);
    } else if (g_str_equal(call, "futex_wait") || g_str_equal(call, "futex_waitv")) {
        awaited.futex =
            g_str_equal(call, "futex_wait") ? argument[0] : find_listed_futex(machine, argument);
        site->operation = FUTEX_WAIT_BITSET;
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
