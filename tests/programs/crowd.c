/*
 * crowd in-turn|at-once COUNT: starts that many threads, and joins each at once or only when all
 * have waited at a barrier. "for-ever" starts them in turn until its input ends.
 */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *return_at_once(void *unused)
{
    return unused;
}

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *nap(void *unused)
{
    usleep(200);
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    pthread_t *threads = count > 0 ? calloc(count, sizeof *threads) : NULL;
    if (!threads)
        return 2;
    int is_in_turn = strcmp(argv[1], "in-turn") == 0, status = 0;
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (long i = 0; i < count && !status; i++)
        status =
            pthread_create(&threads[i], NULL, is_in_turn ? return_at_once : wait_for_all, NULL) ||
            (is_in_turn && pthread_join(threads[i], NULL));
    if (!status && strcmp(argv[1], "for-ever") == 0)
        status = write(STDOUT_FILENO, "\n", 1) != 1;
    for (pthread_t brief; !status && strcmp(argv[1], "for-ever") == 0 &&
                          poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0;)
        status = pthread_create(&brief, NULL, nap, NULL) || pthread_join(brief, NULL);
    if (!is_in_turn && !status)
        pthread_barrier_wait(&barrier);
    for (long i = 0; i < count && !is_in_turn && !status; i++)
        status = pthread_join(threads[i], NULL);
    free(threads);
    return status;
}
