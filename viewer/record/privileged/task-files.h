/* The files of /proc that need the right to trace their thread. The recorder uses this too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "protocol.h"

static inline bool task_file_is_text(TaskFile file)
{
    return file < TASK_MAPS;
}

/*
 * Opens /proc/TID, which the functions below take as `task`. It stays with that thread even if its
 * id is reused. Each function sets errno when it fails.
 */
int task_open(pid_t tid);

/* Reads the start of the file `name` as a string. */
bool task_read(int task, const char *name, char *text, size_t size);

bool task_file_read(int task, const TaskQuery *query, char *text, size_t size);
int task_file_open(int task, const TaskQuery *query);

/* The first bytes of a jitdump file on a little-endian machine. */
#define JITDUMP_MAGIC "DTiJ"

typedef struct {
    uid_t user;
    pid_t inner_pid; /* in its own PID namespace */
} TaskIdentity;

bool task_identify(int task, TaskIdentity *identity);

/* An O_PATH descriptor for a path as the task sees it. No link leads out of its root. */
int task_find_in_root(int task, const char *path, int flags);

/* Takes such a descriptor, or -1, and opens its file if that is regular and is the user's. */
int task_open_owned(int handle, uid_t user);
