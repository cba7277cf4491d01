/*
 * The tasks that the helper may look into: the target of an attach, and its descendants.
 *
 * An id can be reused, so a member is an id with a time at which the member had it: a task that
 * began later is a stranger. An orphan has no line of parents to the target, so members are
 * remembered, from a search of /proc at the start and then from the kernel's record of forks. Where
 * that is refused or has overflowed, a task is found by its parents when it is first asked for.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The machine's forks, from a small perf buffer on each CPU that only the helper reads. */
typedef struct {
    struct perf_event_mmap_page **buffers;
    struct pollfd *polls; /* one for the caller's descriptor, then one for each buffer */
    int count;
} Forks;

/* All zero is empty. */
typedef struct {
    uint64_t *held_at; /* by id, in ticks since the boot; 0 for a stranger */
    uint64_t target_birth;
    pid_t recorder; /* It may descend from the target, but is no member. Nor are its children. */
    Forks forks;
} Family;

/* Sets errno when it fails. */
bool family_open(Family *family, pid_t target, pid_t recorder);

/* Takes note of forks until `fd` is readable. */
void family_wait(Family *family, int fd);

/* As task_open(), but it fails with EPERM for a stranger. */
int family_open_task(Family *family, pid_t tid);
