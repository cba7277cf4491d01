/* Sends a loaded library's callers to other functions, as LD_PRELOAD would have. */
#pragma once

#include <stddef.h>

struct redirection {
    const char *name;
    void *replacement;
    void **original; /* is set before any call can come */
};

/*
 * `inside` is any address in the library. It holds for what is loaded later too. The library's own
 * calls stay as they are, and so does all that the kernel keeps us from writing to.
 */
void redirect(const void *inside, const struct redirection *list, size_t count);
