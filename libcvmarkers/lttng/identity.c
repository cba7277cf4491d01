#include "identity.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "libcvmarkers/processor.h"

/* The other TLS models allocate on a thread's first use, which a signal handler must not do. */
static __thread struct cv_identity identity __attribute__((tls_model("initial-exec")));

/* Each thread counts from its own scattered start, so threads share no cache line. */
static uint64_t first_span(int32_t tid)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t seed = ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uint64_t)tid << 42;
    seed *= 0x9e3779b97f4a7c15;
    seed = (seed ^ seed >> 32) * 0x9e3779b97f4a7c15;
    return (seed >> 1) + 1; /* Counting up from the lower half never wraps to 0. */
}

struct cv_identity *cv_identity(void)
{
    if (__builtin_expect(identity.tid == 0, 0)) {
        int32_t tid = (int32_t)syscall(SYS_gettid);
        identity.pid = getpid();
        identity.next_span = first_span(tid);
        /* A handler that sees the tid must see the rest. */
        atomic_signal_fence(memory_order_release);
        identity.tid = tid;
    }
    return &identity;
}

void cv_identity_forget(void)
{
    identity.tid = 0;
}

uint64_t cv_identity_new_span(struct cv_identity *self)
{
    /* Atomic only against this thread's signal handlers. */
    return cv_count_in_thread(&self->next_span);
}
