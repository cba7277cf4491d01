/*
 * Why a thread left its core. The state comes from the kernel's call chain and the system call, by
 * the tables in reasons.c. The API and the kind of lock come from the frames of the user stack.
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
    const char *api; /* "" if not known; good until the next string is added to the pool */
    LockKind lock_kind;
    gboolean is_join;
} Reason;

Reason reason_find(const Evidence *evidence);
