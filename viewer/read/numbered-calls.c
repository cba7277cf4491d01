#include "numbered-calls.h"

#include <seccomp.h>
#include <stdlib.h>

#include "viewer/format/descriptor-calls.h"
#include "viewer/format/pattern.h"

/* From Linux 5.1 on, a new call has one number on every machine but MIPS and Alpha. */
enum { FIRST_SHARED_NUMBER = 424, NUMBERS = 8192 };

typedef enum { TAKES_NOTHING, TAKES_FD, TAKES_FUTEX, TAKES_CHILD, POLLS, SELECTS } Signature;

typedef struct {
    gboolean was_looked_up;
    const char *name;
    Signature signature;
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

static Signature signature_of(const char *name)
{
    static const struct {
        const char *pattern;
        Signature signature;
    } signatures[] = {{"futex", TAKES_FUTEX}, {"wait4", TAKES_CHILD}, {"poll", POLLS},
                      {"ppoll*", POLLS},      {"*select*", SELECTS},  {"close*", TAKES_FD},
                      {"dup*", TAKES_FD}};
    for (gsize i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (pattern_matches(signatures[i].pattern, name))
            return signatures[i].signature;
    return system_call_takes_descriptor(name) ? TAKES_FD : TAKES_NOTHING;
}

static Call look_up(const NumberedCalls *calls, gint32 number)
{
    if (!calls->architecture && number < FIRST_SHARED_NUMBER)
        return (Call){.was_looked_up = TRUE};
    char *name = seccomp_syscall_resolve_num_arch(
        calls->architecture ? calls->architecture : SCMP_ARCH_AARCH64, number);
    Call call = {TRUE, g_intern_string(name), name ? signature_of(name) : TAKES_NOTHING};
    free(name);
    return call;
}

void numbered_calls_describe(NumberedCalls *calls, gint32 number, const guint64 *arguments,
                             CallEvent *event)
{
    if (number < 0 || number >= NUMBERS)
        return;
    if (calls->calls->len <= (guint)number)
        g_array_set_size(calls->calls, number + 1);
    Call *call = &g_array_index(calls->calls, Call, number);
    if (!call->was_looked_up)
        *call = look_up(calls, number);
    if (call->name)
        event->name = call->name;

    event->operation = (gint64)arguments[1];
    if (call->signature == TAKES_FD) {
        event->fd = (gint64)arguments[0];
    } else if (call->signature == TAKES_FUTEX) {
        event->address = (gint64)arguments[0];
        event->value = (gint64)arguments[2];
        event->timeout = (gint64)arguments[3];
    } else if (call->signature == TAKES_CHILD) {
        event->value = (gint64)arguments[0];
    } else if (call->signature != TAKES_NOTHING) {
        event->fd_count = (gint32)arguments[call->signature == POLLS ? 1 : 0];
    }
}
