/* Work that takes about so long, and touches no memory. */
#pragma once

__attribute__((noinline)) static void mix(long microseconds)
{
    unsigned long seed = 1;
    for (long i = 0; i < microseconds * 500; i++)
        seed = (seed ^ seed >> 27) * 0x2545F4914F6CDD1DUL + i;
    __asm__ volatile("" : : "r"(seed));
}

/* Declares a function that has such work, and stays on the stack meanwhile. */
#define STEP(name)                                                                                 \
    __attribute__((noinline)) static void name(long microseconds)                                  \
    {                                                                                              \
        mix(microseconds);                                                                         \
        __asm__ volatile("# " #name);                                                              \
    }
