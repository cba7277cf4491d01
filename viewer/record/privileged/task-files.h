/* The files of /proc that need the right to trace their thread. The recorder uses this too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "protocol.h"

static inline bool task_file_is_text(TaskFile file)
{
    return file < TASK_MAPS;
}

/* Each sets errno when it fails. */
bool task_file_read(const TaskQuery *query, char *text, size_t size);
int task_file_open(const TaskQuery *query);
