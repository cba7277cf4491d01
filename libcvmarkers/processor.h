/* What needs a processor's own instructions. The recorder must vouch for the cycle counter. */
#pragma once

#include <stdint.h>

/* CV_CYCLES_SOURCE is the kernel's name for the counter as a clock source. */
#if defined(__x86_64__)

#define CV_CYCLES_SOURCE "tsc"

static inline uint64_t cv_cycles(void)
{
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return high << 32 | low;
}

/* Compilers before gcc 11 lack the built-in here. */
static inline void *cv_thread_pointer(void)
{
    void *pointer;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* One instruction, which a signal cannot split. Other threads would need it locked. */
static inline uint64_t cv_count_in_thread(uint64_t *counter)
{
    uint64_t count = 1;
    __asm__ volatile("xaddq %0, %1" : "+r"(count), "+m"(*counter) : : "cc");
    return count;
}

#elif defined(__aarch64__)

#define CV_CYCLES_SOURCE "arch_sys_counter"

static inline uint64_t cv_cycles(void)
{
    uint64_t count;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

#else

#define CV_CYCLES_SOURCE "none"

static inline uint64_t cv_cycles(void)
{
    return 0;
}

#endif

#if !defined(__x86_64__)
#define cv_thread_pointer() __builtin_thread_pointer()
#define cv_count_in_thread(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
#endif
