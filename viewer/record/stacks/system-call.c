#include "system-call.h"

#include <linux/futex.h>
#include <seccomp.h>
#include <string.h>

#include "viewer/format/futex-words.h"

const char *system_call_native_name(guint64 number)
{
    static const char *names[1024];
    if (number >= G_N_ELEMENTS(names))
        return "";
    if (!names[number]) {
        const char *name = system_call_name(SCMP_ARCH_NATIVE, (int)number);
        names[number] = name ? name : "";
    }
    return names[number];
}

CallArguments system_call_read_arguments(const SystemCall *call, const TracedCall *traced)
{
    guint64 raw[CALL_ARGUMENTS] = {0};
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        raw[i] = traced->arguments[i];
    return system_call_decode(call, raw);
}

static gboolean stack_has(const guint64 *slots, gsize count, guint64 value)
{
    for (gsize i = 0; i < count; i++)
        if (slots[i] == value)
            return TRUE;
    return FALSE;
}

/*
 * If `word` is one of a condition variable's two futex words, returns their offset in it, and
 * otherwise 0. glibc moved them in 2.41 and in updates of older releases, so its version does not
 * tell. But each waiter has a cancellation record on its stack, whose second member points to the
 * condition variable, and the stack also holds a pointer to that record.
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

TracedCall system_call_gather(const Machine *machine)
{
    TracedCall traced = {.number = -1, .first_entry = {G_MAXUINT64, 0}};
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        traced.arguments[i] = machine->registers[arch.arguments[i]];
    guint64 first = traced.arguments[0];
    if (!machine_read(machine, first, traced.first_entry, sizeof traced.first_entry))
        machine_read(machine, first, traced.first_entry, sizeof *traced.first_entry);
    if ((traced.arguments[1] & (guint32)FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
        traced.condition_words = find_condition_words(machine, first);
    return traced;
}

/* A wait on a list has an object only if the list has one entry. */
static Awaited find_awaited(const TracedCall *traced, const CallArguments *arguments)
{
    Awaited awaited = {arguments->futex, arguments->descriptor};
    if (arguments->futex_count == 1)
        awaited.futex = traced->first_entry[1];
    if (arguments->poll_list && arguments->descriptor_count == 1)
        memcpy(&awaited.descriptor, traced->first_entry, sizeof awaited.descriptor);
    return awaited;
}

Awaited system_call_describe(const char *name, const TracedCall *traced, Site *site)
{
    const SystemCall *call = system_call_find(name);
    CallArguments arguments = system_call_read_arguments(call, traced);
    /* The kernel restarts an interrupted wait through this call only if the wait has a timeout. */
    site->has_timeout = arguments.has_timeout || g_str_equal(name, "restart_syscall");
    site->operation = system_call_takes(call, ARGUMENT_FCNTL_COMMAND) ? 0 : arguments.operation;
    if (system_call_takes(call, ARGUMENT_FUTEX_VALUE))
        site->value = traced->condition_words
                          ? traced->condition_words
                          : system_call_joined_value(arguments.operation, arguments.futex_value);
    else if (system_call_takes(call, ARGUMENT_DESCRIPTOR_COUNT))
        site->value = arguments.descriptor_count > 0;
    else
        site->value = arguments.child;
    return find_awaited(traced, &arguments);
}
