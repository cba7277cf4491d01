/* What a kernel call chain tells. */
#pragma once

#include "symbol-table.h"
#include "viewer/format/kernel-trace.h"

enum { CHAIN_MAX = 64 };

/* Function names, innermost first. They are the table's. */
typedef struct {
    const char *names[CHAIN_MAX];
    int count;
} Chain;

void chain_resolve(Chain *chain, const SymbolTable *kernel, const guint64 *addresses, gsize count);

/* The system call that it is in, as "futex", or "". */
const char *chain_system_call(const Chain *chain);

/* Whether it is in a page fault or in reclaim, whose transfers are not the system call's. */
gboolean chain_is_paging(const Chain *chain);

/* Whether it may have begun with an interrupt, on x86-64. */
gboolean chain_is_interrupt(const Chain *chain);

/* For a wake-up from an interrupt. */
WakeSource chain_wake_source(const Chain *chain);
