#pragma once

/*
 * Moves `low` to the first index before `high` at which `is_before`, an expression of `middle`, is
 * false. It must be true for the indexes before that one, and for no later.
 */
#define BISECT(low, high, middle, is_before)                                                       \
    while ((low) < (high)) {                                                                       \
        __typeof__(low)(middle) = (low) + ((high) - (low)) / 2;                                    \
        if (is_before)                                                                             \
            (low) = (middle) + 1;                                                                  \
        else                                                                                       \
            (high) = (middle);                                                                     \
    }
