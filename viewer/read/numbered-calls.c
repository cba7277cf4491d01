#include "numbered-calls.h"

#include <seccomp.h>

#include "viewer/format/pattern.h"

/* From Linux 5.1 on, a new call has one number on every machine but MIPS and Alpha. */
enum { FIRST_SHARED_NUMBER = 424, NUMBERS = 8192 };

typedef struct {
    const char *name;        /* NULL if the number is not known */
    const SystemCall *known; /* NULL until it has been looked up */
} Call;

struct NumberedCalls {
    guint32 architecture; /* libseccomp's; 0 if not known */
    GArray *calls;        /* by number */
};

static guint32 find_architecture(const char *machine)
{
    if (pattern_matches("i?86", machine))
        return SCMP_ARCH_X86;
    return g_str_has_prefix(machine, "armv") ? SCMP_ARCH_ARM : seccomp_arch_resolve_name(machine);
}

NumberedCalls *numbered_calls_new(const char *machine)
{
    NumberedCalls *calls = g_new(NumberedCalls, 1);
    *calls = (NumberedCalls){machine ? find_architecture(machine) : 0,
                             g_array_new(FALSE, TRUE, sizeof(Call))};
    return calls;
}

void numbered_calls_free(NumberedCalls *calls)
{
    if (calls)
        g_array_unref(calls->calls);
    g_free(calls);
}

static Call look_up(const NumberedCalls *calls, gint32 number)
{
    const char *name = NULL;
    if (calls->architecture)
        name = system_call_name(calls->architecture, number);
    else if (number >= FIRST_SHARED_NUMBER)
        name = system_call_name(SCMP_ARCH_AARCH64, number);
    return (Call){name, system_call_find(name)};
}

void numbered_calls_describe(NumberedCalls *calls, gint32 number, const guint64 *arguments,
                             CallEvent *event)
{
    if (number < 0 || number >= NUMBERS)
        return;
    if (calls->calls->len <= (guint)number)
        g_array_set_size(calls->calls, number + 1);
    Call *call = &g_array_index(calls->calls, Call, number);
    if (!call->known)
        *call = look_up(calls, number);
    if (call->name)
        event->name = call->name;

    CallArguments decoded = system_call_decode(call->known, arguments);
    event->fd = system_call_takes(call->known, ARGUMENT_DUPLICATED) ? decoded.duplicated
                : system_call_takes(call->known, ARGUMENT_CLOSED)   ? decoded.first_closed
                                                                    : decoded.descriptor;
    event->fd_count = decoded.descriptor_count;
    event->address = (gint64)decoded.futex;
    event->operation = decoded.operation;
    event->timeout = decoded.has_timeout;
    event->value = decoded.child ? (guint32)decoded.child : decoded.futex_value;
}
