/* The call stacks that lttng-modules adds to a switch: bare addresses, innermost first. */
#pragma once

#include "event.h"

/* The files that name the addresses. read/ only passes this on to timeline/import. */
typedef struct SymbolFiles SymbolFiles;

/* lttng-modules keeps 128 frames, and ends a deeper stack with an address of all ones. */
enum { ADDRESSES_MAX = 129 };

typedef struct {
    guint count;
    guint64 at[ADDRESSES_MAX];
} Addresses;

struct CallStacks {
    Addresses kernel, user;
    SymbolFiles *symbols;
};
