#include "system-call.h"

#include <linux/futex.h>
#include <seccomp.h>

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

CallArguments system_call_read_arguments(const SystemCall *call, const Machine *machine)
{
    guint64 raw[CALL_ARGUMENTS] = {0};
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        raw[i] = machine->registers[arch.arguments[i]];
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

static guint32 find_futex_value(const Machine *machine, const CallArguments *arguments)
{
    gboolean may_be_condition = (arguments->operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    guint32 words = may_be_condition ? find_condition_words(machine, arguments->futex) : 0;
    return words ? words : system_call_joined_value(arguments->operation, arguments->futex_value);
}

/* A wait on a list has an object only if the list has one entry, and is in the stack's copy. */
static Awaited find_awaited(const Machine *machine, const CallArguments *arguments)
{
    Awaited awaited = {arguments->futex, arguments->descriptor};
    struct {
        guint64 value, address;
    } waiter;
    if (arguments->futex_count == 1 &&
        machine_read(machine, arguments->futex_list, &waiter, sizeof waiter))
        awaited.futex = waiter.address;
    if (arguments->poll_list && arguments->descriptor_count == 1)
        machine_read(machine, arguments->poll_list, &awaited.descriptor, sizeof awaited.descriptor);
    return awaited;
}

Awaited system_call_describe(const char *name, const Machine *machine, Site *site)
{
    const SystemCall *call = system_call_find(name);
    CallArguments arguments = system_call_read_arguments(call, machine);
    /* The kernel restarts an interrupted wait through this call only if the wait has a timeout. */
    site->has_timeout = arguments.has_timeout || g_str_equal(name, "restart_syscall");
    site->operation = system_call_takes(call, ARGUMENT_FCNTL_COMMAND) ? 0 : arguments.operation;
    if (system_call_takes(call, ARGUMENT_FUTEX_VALUE))
        site->value = find_futex_value(machine, &arguments);
    else if (system_call_takes(call, ARGUMENT_DESCRIPTOR_COUNT))
        site->value = arguments.descriptor_count > 0;
    else
        site->value = arguments.child;
    return find_awaited(machine, &arguments);
}
