/* The calling thread's ids, without a system call for each marker. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cv_identity {
    int32_t pid, tid;
    uint32_t pid_namespace; /* its inode, or 0 without /proc */
    uint32_t generation;    /* of the process that these ids are for */
    uint64_t next_span;
    bool is_prepared; /* LTTng has allocated its data for the thread */
};

struct cv_identity *cv_identity(void);

/* What cv_identity() keeps as `pid_namespace`. It needs no constructor to have run. */
uint32_t cv_identity_read_namespace(void);

/* An id that no other span of any thread or process has, short of a 64-bit collision. Never 0. */
uint64_t cv_identity_new_span(struct cv_identity *self);
