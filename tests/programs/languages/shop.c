/*
 * Two clerks book orders under one mutex. It is built in many ways, and as a library too.
 * Each clerk has a large buffer that it never writes.
 */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long total;

__attribute__((noinline)) static void price_basket(void)
{
    for (int i = 0; i < 3500000; i++)
        total = total * 31 + i;
}

__attribute__((noinline)) static void book_order(void)
{
    char receipt[9000];
    __asm__ volatile("" : : "r"(receipt) : "memory");
    pthread_mutex_lock(&till); /* the locking line */
    price_basket();
    usleep(1000);
    pthread_mutex_unlock(&till);
    usleep(100);
}

static void *serve(void *unused)
{
    for (int order = 0; order < 50; order++)
        book_order();
    return unused;
}

int main(void)
{
    pthread_t clerks[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&clerks[i], NULL, serve, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(clerks[i], NULL);
    return 0;
}
