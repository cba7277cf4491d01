#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens tracefs's events directory. Returns -1 with errno set. */
int tracefs_open_events(void);

/* Reads the format of "system/name" as a string. */
bool tracefs_read_format(int events, const char *tracepoint, char *text, size_t size);
