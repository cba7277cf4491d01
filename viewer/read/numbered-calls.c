#include "numbered-calls.h"

#include <seccomp.h>
#include <stdlib.h>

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
    if (g_pattern_match_simple("i?86", machine))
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
    /* clang-format off */
    static const struct {
        Signature signature;
        const char *names;
    } signatures[] = {
        {TAKES_FUTEX, "futex(_time64)?"},
        {TAKES_CHILD, "wait(4|pid)"},
        {POLLS, "p?poll(_time64)?"},
        {SELECTS, "_newselect|pselect6(_time64)?|select"},
        {TAKES_FD, "p?(read|write)(v2?|64)?|(recv|send)(from|to|m?msg)?|accept4?|connect|f(data)?sync|"
            "sync(fs|_file_range)|f(truncate|cntl|advise)(64)?|fallocate|flock|ioctl|readahead|"
            "epoll_p?wait2?|getdents(64)?|io_uring_enter|close(_range)?|dup[23]?"},
    };
    /* clang-format on */
    for (gsize i = 0; i < G_N_ELEMENTS(signatures); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", signatures[i].names);
        if (g_regex_match_simple(whole, name, 0, 0))
            return signatures[i].signature;
    }
    return TAKES_NOTHING;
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
