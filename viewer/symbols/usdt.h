/* The USDT probes that sys/sdt.h and DTrace's headers have noted in a binary. */
#pragma once

#include "binary.h"

typedef struct {
    const char *provider, *name; /* they last as long as the binary */
    guint64 address;
    guint64 semaphore; /* the address of a counter that the program tests first, or 0 */
} UsdtProbe;

GArray *usdt_list(const Binary *binary);

/* A sentence on those of some binaries, but not the C and C++ runtimes' own; or NULL. */
char *usdt_describe(const GPtrArray *binaries);
