/*
 * requests COUNT ROUNDS: the main thread enters a span for each request and queues it, and one of
 * two workers leaves it after so many rounds of arithmetic.
 */
#include <pthread.h>
#include <stdlib.h>

#include <cvmarkers.h>

enum { WORKERS = 2, ROOM = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_room = PTHREAD_COND_INITIALIZER;
static cv_span queue[ROOM];
static long count, rounds, sent, taken;

static void *serve(void *unused)
{
    for (volatile unsigned long sink = 1;;) {
        pthread_mutex_lock(&lock);
        while (taken == sent && sent < count)
            pthread_cond_wait(&has_work, &lock);
        cv_span span = queue[taken % ROOM];
        bool is_over = taken == count;
        taken += !is_over;
        if (sent - taken == ROOM / 2)
            pthread_cond_signal(&has_room);
        pthread_mutex_unlock(&lock);
        if (is_over)
            return unused;
        unsigned long value = sink;
        for (long i = 0; i < rounds; i++)
            value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
        sink = value;
        cv_span_leave(span);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    count = strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10);
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, serve, NULL);
    for (long request = 0; request < count; request++) {
        cv_span span = cv_span_enter(NULL, "request %ld", request);
        pthread_mutex_lock(&lock);
        while (sent - taken == ROOM)
            pthread_cond_wait(&has_room, &lock);
        queue[sent++ % ROOM] = span;
        pthread_mutex_unlock(&lock);
        pthread_cond_broadcast(&has_work);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
