/*
 * Writes which ids the threads in PID namespaces below ours have there, since their markers carry
 * those. A thread in our own namespace costs one stat().
 */
#pragma once

#include "thread-table.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/perf/perf-buffer.h"

typedef struct NestedThreads NestedThreads;

/* It borrows `stream`, which is for its events alone, as they are dated back. */
NestedThreads *nested_threads_new(CtfStream *stream, const Program *program, gint64 start);
void nested_threads_free(NestedThreads *nested);

/* For a ring's new chunk, which must stand alone from `stamp` on. A state dump follows. */
void nested_threads_renew(NestedThreads *nested, gint64 stamp);

/* All of the thread table's threads, as from the start of the recording or the chunk. */
void nested_threads_dump(NestedThreads *nested, const ThreadTable *thread_table);

/* Those that the thread table's last update found, which began after `since`. */
void nested_threads_add_new(NestedThreads *nested, const ThreadTable *thread_table, gint64 since);

/* Takes any perf record of the states, and heeds the forks. */
void nested_threads_observe(NestedThreads *nested, const Record *record);

/* The id by which a thread knows itself, and which glibc writes into a lock that it holds. */
typedef struct {
    guint32 pid_ns; /* 0 for our own */
    gint32 tid;
} OwnId;

OwnId nested_threads_read_own_id(gint32 tid);
