/* The calling thread's ids, without a system call for each marker. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cv_identity {
    int32_t pid, tid;
    uint64_t next_span;
    bool is_prepared; /* LTTng has allocated its data for the thread */
};

struct cv_identity *cv_identity(void);

/* For the child of a fork(), whose one thread has new ids. */
void cv_identity_forget(void);

/* An id that no other span of any thread or process has, short of a 64-bit collision. Never 0. */
uint64_t cv_identity_new_span(struct cv_identity *self);
