/* The kernel's tracing file system, whether it is mounted or not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its root directory, or -1 with errno set. */
int tracefs_open(bool is_for_writing);

/* Reads the format of "system/name" as a string. Returns the tracepoint's id, or 0. */
uint64_t tracefs_read_format(int root, const char *tracepoint, char *text, size_t size);
