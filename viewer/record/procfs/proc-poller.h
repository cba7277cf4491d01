/*
 * Goes round the program's threads in /proc, and looks where the blocked ones wait. It keeps its
 * share of a core small by going round less often the more threads there are.
 */
#pragma once

#include "proc-sampler.h"
#include "thread-table.h"
#include "viewer/record/program/commands.h"

typedef struct ProcPoller ProcPoller;

/* It borrows its arguments, and `commands` may be NULL. Without `writes_looks`, they are only left
 * in the thread table. */
ProcPoller *proc_poller_new(ThreadTable *thread_table, ProcSampler *proc_sampler,
                            Commands *commands, CtfStream *session, gboolean writes_looks);
void proc_poller_free(ProcPoller *poller);

gint64 proc_poller_next_round(const ProcPoller *poller);

/* Updates the thread table, and writes the names and the waits that are new. For `is_dump`, all of
 * them. */
void proc_poller_poll(ProcPoller *poller, gboolean is_dump);

/* The likely site of `duration` that the thread was blocked between two looks, or 0. */
guint32 proc_poller_estimate_site(PolledThread *thread, gint64 duration);
