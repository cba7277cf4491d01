/* Work inflation: the same work takes more CPU time on more threads. */
#pragma once

#include "measures.h"

typedef struct {
    const char *function; /* borrowed from the measures */
    gint64 useful_ns, growth_ns;
} Growth;

/* The growth in useful CPU time that nothing else explains, or 0 if it is too small to tell. */
gint64 inflation_measure(const Measures *base, const Measures *run);

/* The Growths of the functions that have a fair part in it, the largest first. */
GArray *inflation_find_functions(const Measures *base, const Measures *run);
