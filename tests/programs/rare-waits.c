/*
 * Less common ways to wait, each in a thread of its name, for as many milliseconds as it is told.
 */
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CALL_FUTEX_WAITV = 449, CALL_FUTEX_WAIT = 455, PRIVATE_WORD = 2 | FUTEX_PRIVATE_FLAG };
enum { JOINABLE = 2 };

static struct timespec deadline;
static uint32_t single_word, listed_word;
static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local uint32_t join_state = JOINABLE;
static uint32_t *_Atomic joined_state;

static void *sleep_to_deadline(void *name)
{
    prctl(PR_SET_NAME, name);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    return NULL;
}

static void *wait_for_word(void *name)
{
    prctl(PR_SET_NAME, name);
    syscall(CALL_FUTEX_WAIT, &single_word, 0L, (long)UINT32_MAX, PRIVATE_WORD, &deadline,
            CLOCK_MONOTONIC);
    return NULL;
}

static void *wait_for_list(void *name)
{
    prctl(PR_SET_NAME, name);
    struct {
        uint64_t value, address;
        uint32_t flags, reserved;
    } list = {0, (uintptr_t)&listed_word, PRIVATE_WORD, 0};
    syscall(CALL_FUTEX_WAITV, &list, 1, 0, &deadline, CLOCK_MONOTONIC);
    return NULL;
}

static void *wait_for_condition(void *name)
{
    prctl(PR_SET_NAME, name);
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    printf("%p\n", (void *)&condition);
    pthread_mutex_lock(&the_mutex);
    pthread_cond_clockwait(&condition, &the_mutex, CLOCK_MONOTONIC, &deadline);
    return NULL;
}

/*
 * As in newer glibc, the kernel clears a state near the thread's descriptor when the thread ends.
 */
static void *be_joined(void *name)
{
    syscall(SYS_set_tid_address, &join_state);
    joined_state = &join_state;
    return sleep_to_deadline(name);
}

__attribute__((noinline)) static void pthread_join_by_state(void)
{
    while (__atomic_load_n(joined_state, __ATOMIC_ACQUIRE) == JOINABLE)
        syscall(SYS_futex, joined_state, FUTEX_WAIT, JOINABLE, NULL);
}

static void *join(void *name)
{
    prctl(PR_SET_NAME, name);
    pthread_t thread;
    pthread_create(&thread, NULL, be_joined, "joined");
    while (!joined_state)
        continue;
    pthread_join_by_state();
    return NULL;
}

int main(int argc, char **argv)
{
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    long nanoseconds = deadline.tv_nsec + (argc > 1 ? strtol(argv[1], NULL, 10) : 0) * 1000000;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;

    /* The kernel starts a thread for the ring, which has nothing to do. */
    syscall(SYS_io_uring_setup, 1,
            &(struct io_uring_params){.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1});

    pthread_t threads[5];
    pthread_create(&threads[0], NULL, sleep_to_deadline, "sleeper");
    pthread_create(&threads[1], NULL, wait_for_word, "futex_wait");
    pthread_create(&threads[2], NULL, wait_for_list, "futex_waitv");
    pthread_create(&threads[3], NULL, wait_for_condition, "condition");
    pthread_create(&threads[4], NULL, join, "joiner");
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
