/* Why a thread left its core: tables over the kernel's call chain, the system call and the stack.
 */
#pragma once

#include "stacks.h"

/* Nodes of `stacks`. */
typedef struct {
    const Stacks *stacks;
    guint32 stack, kernel_stack;
    const char *call;
    guint32 operation, value; /* as cvviz_site has them */
} Evidence;

typedef struct {
    State state; /* if it blocked */
    gboolean is_yield;
    gboolean is_tracers;
    const char *api;       /* "" if not known; good until the next string is added to the pool */
    const char *lock_kind; /* NULL unless it waits for a lock or its like */
    gboolean is_libcs;     /* the lock is libc's own */
    gboolean is_join;
} Reason;

Reason reason_find(const Evidence *evidence);
