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
