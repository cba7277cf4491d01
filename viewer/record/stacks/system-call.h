/* What a blocked thread waits for, from the arguments of its system call and from its stack. */
#pragma once

#include "catalog.h"
#include "viewer/format/system-calls.h"
#include "viewer/record/privileged/bpf/records.h"

typedef struct {
    guint64 futex;  /* 0 for none */
    int descriptor; /* -1 for none */
} Awaited;

/* The name of one of this machine's calls, which is never freed. "" if the number is not known. */
const char *system_call_native_name(guint64 number);

/*
 * While a thread is in a system call, its user registers still hold the arguments. This takes what
 * the eBPF programs would, as far as the machine's stack has it. The number is -1.
 */
TracedCall system_call_gather(const Machine *machine);

CallArguments system_call_read_arguments(const SystemCall *call, const TracedCall *traced);

/* Fills in `site`, except for its stacks and its object. */
Awaited system_call_describe(const char *name, const TracedCall *traced, Site *site);
