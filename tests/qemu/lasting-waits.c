/* Thread NAME waits in wait_NAME for as long as the program lasts, so a slow recorder sees it. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* abort() keeps the call from being a tail call. */
#define WAIT(name, call)                                                                           \
    __attribute__((noinline)) static void wait_##name(void)                                        \
    {                                                                                              \
        if (call)                                                                                  \
            abort();                                                                               \
    }

enum { LIFE_S = 15 };

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER, free_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static pthread_t main_thread;
static int the_pipe[2], sockets[2];
static pid_t child;
static char byte;

WAIT(mutex, pthread_mutex_lock(&the_mutex))
WAIT(rwlock, pthread_rwlock_wrlock(&the_rwlock))
WAIT(condition, pthread_mutex_lock(&free_lock) || pthread_cond_wait(&the_condition, &free_lock))
WAIT(semaphore, sem_wait(&the_semaphore))
WAIT(barrier, pthread_barrier_wait(&the_barrier))
WAIT(join, pthread_join(main_thread, NULL))
WAIT(flock, flock(open("/etc/passwd", O_RDONLY), LOCK_EX))
WAIT(waitpid, waitpid(child, NULL, 0) < 0)
WAIT(pipe, read(the_pipe[0], &byte, 1))
WAIT(socket, recv(sockets[0], &byte, 1, 0))
WAIT(poll, poll(&(struct pollfd){the_pipe[0], POLLIN, 0}, 1, -1))
WAIT(epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))
WAIT(nanosleep, nanosleep(&(struct timespec){.tv_sec = 3600}, NULL))

/* clang-format off */
#define WAY(name) {#name, wait_##name}
static struct way {
    const char *name;
    void (*wait)(void);
} ways[] = {
    WAY(mutex), WAY(rwlock), WAY(condition), WAY(semaphore), WAY(barrier), WAY(join), WAY(flock),
    WAY(waitpid), WAY(pipe), WAY(socket), WAY(poll), WAY(epoll), WAY(nanosleep),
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
    child = fork();
    if (child == 0)
        _exit((int)sleep(LIFE_S));
    main_thread = pthread_self();
    if (pipe(the_pipe) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ||
        flock(open("/etc/passwd", O_RDONLY), LOCK_EX) || pthread_mutex_lock(&the_mutex) ||
        pthread_rwlock_rdlock(&the_rwlock) || pthread_barrier_init(&the_barrier, NULL, 2) ||
        sem_init(&the_semaphore, 0, 0))
        abort();
    pthread_t thread;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (pthread_create(&thread, NULL, start_waiter, &ways[i]))
            abort();
    return (int)sleep(LIFE_S);
}
