#include "identity.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "libcvmarkers/processor.h"

/* The other TLS models allocate on a thread's first use, which a signal handler must not do. */
static __thread struct cv_identity identity __attribute__((tls_model("initial-exec")));

/* The kernel zeroes this in every child, also of a raw clone() or _Fork(), which run no handler. */
static struct process {
    _Atomic uint32_t generation, pid_namespace;
} unwiped, *process = &unwiped;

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

/* All threads that race here agree on the first number to be stored. */
static uint32_t begin_generation(void)
{
    static _Atomic uint32_t latest; /* inherited, so that a child's number is no ancestor's */
    uint32_t stored = process->generation;
    if (stored)
        return stored;
    process->pid_namespace = cv_identity_read_namespace();
    uint32_t next = ++latest;
    /* A thread that sees the generation also sees the namespace, which is stored before it. */
    return atomic_compare_exchange_strong(&process->generation, &stored, next) ? next : stored;
}

__attribute__((noinline)) static void read_ids(void)
{
    uint32_t generation = begin_generation();
    identity.pid = getpid();
    identity.tid = (int32_t)syscall(SYS_gettid);
    identity.pid_namespace = process->pid_namespace;
    identity.next_span = first_span(identity.tid);
    /* A handler that sees the generation must see the rest. */
    atomic_signal_fence(memory_order_release);
    identity.generation = generation;
}

struct cv_identity *cv_identity(void)
{
    uint32_t generation = atomic_load_explicit(&process->generation, memory_order_relaxed);
    if (__builtin_expect(!generation || identity.generation != generation, 0))
        read_ids();
    return &identity;
}

uint32_t cv_identity_read_namespace(void)
{
    int saved_errno = errno;
    struct stat status;
    uint32_t inode = stat("/proc/self/ns/pid", &status) == 0 ? (uint32_t)status.st_ino : 0;
    errno = saved_errno;
    return inode;
}

static void end_generation(void)
{
    process->generation = 0;
}

/* The handler is for a kernel before 4.14, and for an emulator that ignores the advice. */
__attribute__((constructor(101))) static void watch_children(void)
{
    void *page =
        mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        madvise(page, sizeof *process, MADV_WIPEONFORK);
        process = page;
    }
    pthread_atfork(NULL, NULL, end_generation);
}

uint64_t cv_identity_new_span(struct cv_identity *self)
{
    /* Atomic only against this thread's signal handlers. */
    return cv_count_in_thread(&self->next_span);
}
