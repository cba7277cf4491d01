/* The machine's forks, from a small perf ring on each CPU that the helper keeps to itself. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* All zero is empty. */
typedef struct {
    struct perf_event_mmap_page **rings;
    struct pollfd *polls; /* one for the caller's descriptor, then one for each ring */
    int count;
} Forks;

typedef struct {
    pid_t creator; /* a process */
    pid_t child;   /* a thread or a process */
} Fork;

/* Fails only for lack of memory. Where perf events are refused, it reports no forks. */
bool forks_open(Forks *forks);

/* Waits until `fd` is readable, and then returns true, or until a ring is half full. */
bool forks_wait(const Forks *forks, int fd);

/* If a ring has been full, so that forks may be missing, it empties all and returns true. */
bool forks_discard_if_incomplete(const Forks *forks);

/* Takes the oldest fork up to `time`, which is CLOCK_MONOTONIC's. */
bool forks_take(const Forks *forks, uint64_t time, Fork *fork);
