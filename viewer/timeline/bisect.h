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

/* The same, at a cost that grows with how far `low` moves, and not with how far it could. */
#define GALLOP(low, high, middle, is_before)                                                       \
    do {                                                                                           \
        for (__typeof__(low) stride = 1; stride <= (high) - (low); stride *= 2) {                  \
            __typeof__(low)(middle) = (low) + stride - 1;                                          \
            if (!(is_before)) {                                                                    \
                (high) = (middle);                                                                 \
                break;                                                                             \
            }                                                                                      \
            (low) = (middle) + 1;                                                                  \
        }                                                                                          \
        BISECT(low, high, middle, is_before)                                                       \
    } while (0)

/*
 * The same as BISECT, and quick if the answer is close to `hint`, which may be any number. It
 * leaves the answer there for the next search: most callers move through time in small steps.
 */
#define BISECT_NEAR(low, high, middle, is_before, hint)                                            \
    do {                                                                                           \
        for (int step = -4; step <= 4; step += 8) {                                                \
            __typeof__(low)(middle) = (hint) + step;                                               \
            if ((middle) < (low) || (middle) >= (high))                                            \
                continue;                                                                          \
            if (is_before)                                                                         \
                (low) = (middle) + 1;                                                              \
            else                                                                                   \
                (high) = (middle);                                                                 \
        }                                                                                          \
        BISECT(low, high, middle, is_before)                                                       \
        (hint) = (low);                                                                            \
    } while (0)

/* How many hints a search keeps, one for each list that it is asked about in turn. */
enum { BISECT_HINTS = 64 };
