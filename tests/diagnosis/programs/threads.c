/* threads MODE [fixed]: the cases of tests/diagnosis/cases.py on plain threads and processes. */
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mix.h"

STEP(transform)
STEP(update_index)

static int is_fixed;
static sem_t items, room, never;
static pthread_mutex_t *shared_lock;
static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long counter;

static void on_threads(long count, void *(*job)(void *))
{
    pthread_t threads[3];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, job, &threads[i] == threads ? NULL : threads);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* The producer and the consumers run the same functions. */
static void *pass_items(void *is_consumer)
{
    for (int i = 0; i < (is_consumer && is_fixed ? 400 : 800); i++) {
        sem_wait(is_consumer ? &items : &room);
        transform(is_consumer ? 1800 : 400);
        sem_post(is_consumer ? &room : &items);
    }
    return NULL;
}

static void *count(void *unused)
{
    volatile long own = 0;
    for (long i = 0; i < 3000000; i++) {
        if (!is_fixed)
            pthread_mutex_lock(&counter_lock);
        for (int step = 0; step < 60; step++)
            ++*(is_fixed ? &own : &counter);
        if (!is_fixed)
            pthread_mutex_unlock(&counter_lock);
    }
    return unused;
}

static void share_across_processes(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    shared_lock = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                       MAP_ANONYMOUS | (is_fixed ? MAP_PRIVATE : MAP_SHARED), -1, 0);
    pthread_mutex_init(shared_lock, &attributes);
    pid_t child = fork();
    for (int i = 0; i < 700; i++) {
        transform(150);
        pthread_mutex_lock(shared_lock);
        update_index(1000);
        pthread_mutex_unlock(shared_lock);
    }
    if (child > 0)
        wait(NULL);
}

static void *await_reply_or_events(void *is_second)
{
    struct epoll_event event;
    if (is_second)
        epoll_wait(epoll_create1(0), &event, 1, is_fixed ? 10 : -1);
    else if (!is_fixed)
        sem_wait(&never);
    return NULL;
}

static void await_client(int polls)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    char byte;
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        polls ? poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) : recv(fd, &byte, 1, 0);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    is_fixed = argc > 2;
    sem_init(&items, 0, 0);
    sem_init(&room, 0, 8);
    sem_init(&never, 0, 0);
    if (strcmp(mode, "queue") == 0)
        on_threads(2 + is_fixed, pass_items);
    else if (strcmp(mode, "counter") == 0)
        on_threads(2, count);
    else if (strcmp(mode, "processes") == 0)
        share_across_processes();
    else if (strcmp(mode, "lost-post") == 0)
        on_threads(2, await_reply_or_events);
    else
        await_client(strcmp(mode, "poll") == 0);
    return 0;
}
