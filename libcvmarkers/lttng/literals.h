/*
 * The executable's read-only memory, where an address stands for one text for ever. A library's is
 * no such place, since another may be loaded where it was.
 */
#pragma once

#include <stdbool.h>

void cv_literals_locate(void);

/* Safe in a signal handler. */
bool cv_literals_hold(const char *text);
