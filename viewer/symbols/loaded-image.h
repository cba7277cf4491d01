/*
 * Makes an ELF file of what a process has loaded, for a binary whose own file cannot be had. It has
 * the code, the unwinding tables, the build id and the exported symbols, and none of the data.
 */
#pragma once

#include <glib.h>

/* `memory` is /proc/PID/mem, and `base` where the binary begins. Gives a descriptor, or -1. */
int loaded_image_open(int memory, guint64 base);
