/*
 * Finds the thread that wrote a user-space event of another tool's trace. Such an event has no ids,
 * or those of its own PID namespace, while the kernel's events have those of the root namespace.
 */
#pragma once

#include "viewer/timeline/merge/merge.h"

typedef struct Namespaces Namespaces;

Namespaces *namespaces_new(Merge *merge);
void namespaces_free(Namespaces *namespaces);

/* A new thread, or one of the state dump, has `inner_tid` in its own namespace. */
void namespaces_note_birth(Namespaces *namespaces, gint64 tid, gint64 inner_tid);
void namespaces_note_id(Namespaces *namespaces, gint64 tid, gint64 inner_tid);

/*
 * The thread that wrote an event with these ids, of which any may be 0. NULL if the ids need no
 * translation.
 */
const Task *namespaces_find_writer(Namespaces *namespaces, int cpu, gint64 pid, gint64 tid);
