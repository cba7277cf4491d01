/*
 * What the reading benchmarks record. It prints how many spans it has marked.
 *
 *   spans N      two threads mark N spans in all: frames with a number, each with nested steps
 *   switches N   two threads take turns on one mutex and condition, N times in all
 *   crowd N      48 threads take short naps, N in all
 *   threads N    N threads live at once, and each works, marks spans and sleeps
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cvmarkers.h>

enum { STAGES = 9, STEPS = 10, SPANS_A_FRAME = 1 + STAGES * (1 + STEPS), ROUNDS = 20 };
enum { STACK_SIZE = 128 << 10, CROWD = 48 };

static cv_series *series;
static long count, turn;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_started;

static void work(int amount)
{
    for (volatile int i = 0; i < amount; i++)
        continue;
}

static void *mark_spans(void *unused)
{
    static const char *const steps[] = {"load", "transform", "store"};
    for (long frame = 0; frame < count / 2 / SPANS_A_FRAME; frame++) {
        CV_SPAN_SCOPE(series, "frame %ld", frame);
        for (int stage = 0; stage < STAGES; stage++) {
            CV_SPAN_SCOPE(series, "stage %d", stage);
            for (int step = 0; step < STEPS; step++) {
                cv_span span = cv_span_enter_text(series, steps[step % 3]);
                work(100);
                cv_span_leave(span);
            }
        }
    }
    return unused;
}

static void *take_turns(void *number)
{
    pthread_mutex_lock(&mutex);
    for (long mine = (long)number; mine < count; mine += 2) {
        while (turn != mine)
            pthread_cond_wait(&changed, &mutex);
        work(2000);
        turn++;
        pthread_mutex_unlock(&mutex);
        pthread_cond_signal(&changed);
        pthread_mutex_lock(&mutex);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *take_naps(void *unused)
{
    for (long nap = 0; nap < count / CROWD; nap++) {
        usleep(1000);
        CV_SPAN_SCOPE(series, "request");
        work(2000);
    }
    return unused;
}

static void *serve_requests(void *number)
{
    pthread_barrier_wait(&all_started);
    for (int round = 0; round < ROUNDS; round++) {
        usleep(100000 + (long)number * 7919 % 400000);
        CV_SPAN_SCOPE(series, "request");
        work(2000);
    }
    return NULL;
}

static int run_threads(long thread_count, void *(*function)(void *), long spans_a_thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_barrier_init(&all_started, NULL, thread_count);
    pthread_t *threads = calloc(thread_count, sizeof *threads);
    for (long i = 0; i < thread_count; i++)
        if (!threads || pthread_create(&threads[i], &attributes, function, (void *)i) != 0)
            return EXIT_FAILURE;
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    printf("%ld\n", thread_count * spans_a_thread);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    series = cv_series_create(cv_writer_create(NULL, "Benchmark"), "Work");
    if (count > 0 && strcmp(argv[1], "spans") == 0)
        return run_threads(2, mark_spans, count / 2 / SPANS_A_FRAME * SPANS_A_FRAME);
    if (count > 0 && strcmp(argv[1], "switches") == 0)
        return run_threads(2, take_turns, 0);
    if (count > 0 && strcmp(argv[1], "crowd") == 0)
        return run_threads(CROWD, take_naps, count / CROWD);
    if (count > 0 && strcmp(argv[1], "threads") == 0)
        return run_threads(count, serve_requests, ROUNDS);
    return 2;
}
