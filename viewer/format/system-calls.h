/*
 * What the arguments of the system calls that we follow mean. The recorder decodes a blocked
 * thread's registers with this, and the reader the raw arguments in other tools' traces.
 */
#pragma once

#include <glib.h>

enum { CALL_ARGUMENTS = 6 };

typedef enum {
    ARGUMENT_OTHER,
    ARGUMENT_DESCRIPTOR,       /* that the call waits on */
    ARGUMENT_DUPLICATED,       /* a descriptor */
    ARGUMENT_CLOSED,           /* a descriptor, or the first of a range */
    ARGUMENT_LAST_CLOSED,      /* of that range */
    ARGUMENT_FCNTL_COMMAND,    /* F_... */
    ARGUMENT_POLL_LIST,        /* the address of an array of struct pollfd */
    ARGUMENT_DESCRIPTOR_COUNT, /* of a poll, or the bound of a select */
    ARGUMENT_FUTEX,            /* the address of the word */
    ARGUMENT_FUTEX_OPERATION,  /* FUTEX_..., with its flags */
    ARGUMENT_FUTEX_VALUE,      /* that the word must have for the call to block */
    ARGUMENT_FUTEX_LIST,       /* the address of an array of struct futex_waitv */
    ARGUMENT_FUTEX_COUNT,      /* of that array */
    ARGUMENT_ID_TYPE,          /* P_..., which says what the next argument is the id of */
    ARGUMENT_CHILD,            /* a process id, or 0 or less for a group */
    ARGUMENT_TIMEOUT,          /* an address, or NULL for none */
    ARGUMENT_TIMEOUT_MS,       /* negative for none */
} ArgumentRole;

typedef struct SystemCall SystemCall;

/* Never NULL. A call that is not in the table, and a NULL `name`, take no argument with a role. */
const SystemCall *system_call_find(const char *name);

gboolean system_call_takes(const SystemCall *call, ArgumentRole role);

/* What a call does not take is -1 for the first group, and 0 for the others. */
typedef struct {
    int descriptor, duplicated, first_closed, last_closed, descriptor_count;

    guint64 poll_list, futex, futex_list;
    guint32 operation; /* of a futex or of fcntl */
    guint32 futex_value, futex_count;
    gint32 child; /* 0 unless the call waits for one certain process */
    gboolean has_timeout;
} CallArguments;

CallArguments system_call_decode(const SystemCall *call, const guint64 raw[CALL_ARGUMENTS]);

/*
 * What a futex call's value says of a thread that it joins: that thread's id or its state. A join
 * is never private, so for a private futex this is 0.
 */
guint32 system_call_joined_value(guint32 operation, guint32 futex_value);

/* `architecture` is libseccomp's. The name is interned, or NULL for a number that is not known. */
const char *system_call_name(guint32 architecture, int number);
