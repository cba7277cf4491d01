/*
 * A thread for each way to wait. Thread NAME waits in the function wait_NAME, until the main thread
 * lets it go in release_all(). It writes its files to the current directory.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))
#define WAIT(name) __attribute__((noinline)) static void wait_##name(void)

enum { PAUSE_US = 400000, BLOCK = 1 << 16, BLOCKS = 200 };

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER,
                       condition_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static int the_pipe[2], sockets[2], polled[2], held_file, direct_file, mapped_file;
static _Atomic int released;
static pid_t child;
static char zeros[BLOCK], block[BLOCK] __attribute__((aligned(4096)));

WAIT(mutex)
{
    CHECK(pthread_mutex_lock(&the_mutex) == 0);
}

WAIT(rwlock)
{
    CHECK(pthread_rwlock_wrlock(&the_rwlock) == 0);
}

/* Successive waits use the condition's two futex words in turn. */
WAIT(condition)
{
    pthread_mutex_lock(&condition_mutex);
    while (!released)
        CHECK(pthread_cond_wait(&the_condition, &condition_mutex) == 0);
    pthread_mutex_unlock(&condition_mutex);
}

WAIT(semaphore)
{
    CHECK(sem_wait(&the_semaphore) == 0);
}

WAIT(barrier)
{
    CHECK(pthread_barrier_wait(&the_barrier) <= 0);
}

static void *linger(void *unused)
{
    prctl(PR_SET_NAME, "linger");
    usleep(PAUSE_US);
    return unused;
}

WAIT(join)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, linger, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

WAIT(flock)
{
    CHECK(flock(open("locked", O_RDONLY), LOCK_EX) == 0);
}

WAIT(waitpid)
{
    CHECK(waitpid(child, NULL, 0) == child);
}

WAIT(pipe)
{
    char byte;
    CHECK(read(the_pipe[0], &byte, 1) == 1);
}

WAIT(socket)
{
    char byte;
    CHECK(recv(sockets[0], &byte, 1, 0) == 1);
}

WAIT(poll)
{
    CHECK(poll(&(struct pollfd){polled[0], POLLIN, 0}, 1, -1) == 1);
}

WAIT(epoll)
{
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, polled[0], &event) == 0 &&
          epoll_wait(set, &event, 1, -1) == 1);
}

WAIT(direct)
{
    for (off_t i = 0; i < BLOCKS; i++)
        CHECK(pread(direct_file, block, BLOCK, i * BLOCK) == BLOCK);
}

WAIT(fsync)
{
    int file = open("synced", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 20; i++)
        CHECK(write(file, zeros, BLOCK) == BLOCK && fsync(file) == 0);
}

WAIT(nanosleep)
{
    CHECK(nanosleep(&(struct timespec){0, PAUSE_US * 1000L}, NULL) == 0);
}

static void pin(void)
{
    cpu_set_t allowed, one;
    CHECK(sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0);
    CPU_ZERO(&one);
    for (int cpu = 0; CPU_COUNT(&one) == 0; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

WAIT(yield)
{
    pin();
    while (!released)
        CHECK(sched_yield() == 0);
}

/* Gives the yielding thread someone to yield to. */
WAIT(hog)
{
    pin();
    while (!released)
        continue;
}

WAIT(fault)
{
    char *bytes = mmap(NULL, (size_t)BLOCKS * BLOCK, PROT_READ, MAP_SHARED, mapped_file, 0);
    CHECK(bytes != MAP_FAILED && madvise(bytes, (size_t)BLOCKS * BLOCK, MADV_RANDOM) == 0);
    for (size_t i = 0; i < BLOCKS; i++)
        CHECK(((volatile char *)bytes)[i * BLOCK] == 0);
}

static int make_file(const char *name, int flags)
{
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < BLOCKS; i++)
        CHECK(write(file, block, BLOCK) == BLOCK);
    CHECK(fsync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0 &&
          close(file) == 0);
    return open(name, O_RDONLY | flags);
}

static void hold_all(void)
{
    direct_file = make_file("direct", O_DIRECT);
    mapped_file = make_file("mapped", 0);
    CHECK(pipe(the_pipe) == 0 && pipe(polled) == 0 &&
          socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    child = fork();
    if (child == 0)
        _exit(usleep(PAUSE_US));
    held_file = open("locked", O_WRONLY | O_CREAT, 0600);
    CHECK(flock(held_file, LOCK_EX) == 0);
    pthread_mutex_lock(&the_mutex);
    pthread_rwlock_rdlock(&the_rwlock);
    pthread_barrier_init(&the_barrier, NULL, 2);
    sem_init(&the_semaphore, 0, 0);
}

__attribute__((noinline)) static void release_all(void)
{
    pthread_mutex_lock(&condition_mutex);
    released = 1;
    pthread_mutex_unlock(&condition_mutex);
    pthread_cond_signal(&the_condition);
    pthread_mutex_unlock(&the_mutex);
    pthread_rwlock_unlock(&the_rwlock);
    pthread_barrier_wait(&the_barrier);
    sem_post(&the_semaphore);
    CHECK(flock(held_file, LOCK_UN) == 0 && write(the_pipe[1], "", 1) == 1 &&
          write(polled[1], "", 1) == 1 && send(sockets[1], "", 1, 0) == 1);
}

/* clang-format off */
#define WAY(name) {#name, wait_##name, 0}
static struct way {
    const char *name;
    void (*wait)(void);
    pthread_t thread;
} ways[] = {
    WAY(mutex), WAY(rwlock), WAY(condition), WAY(semaphore), WAY(barrier), WAY(join), WAY(flock),
    WAY(waitpid), WAY(pipe), WAY(socket), WAY(poll), WAY(epoll), WAY(direct), WAY(fsync),
    WAY(nanosleep), WAY(yield), WAY(hog), WAY(fault),
};
/* clang-format on */

static void *start_waiter(void *argument)
{
    const struct way *way = argument;
    prctl(PR_SET_NAME, way->name);
    way->wait();
    return NULL;
}

int main(void)
{
    enum { WAYS = sizeof ways / sizeof *ways, SIGNALS = 4 };
    hold_all();
    for (int i = 0; i < WAYS; i++)
        CHECK(pthread_create(&ways[i].thread, NULL, start_waiter, &ways[i]) == 0);
    for (int i = 0; i < SIGNALS; i++) {
        usleep(PAUSE_US / SIGNALS);
        pthread_cond_signal(&the_condition);
    }
    release_all();
    for (int i = 0; i < WAYS; i++)
        pthread_join(ways[i].thread, NULL);
    return 0;
}
