/* sharing MODE THREADS: work that scales, or fails to, in the way that MODE names. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

enum { MAX_THREADS = 16, BURN_MS = 200, TURNS = 50 };

static int thread_count;
static pthread_spinlock_t spinlock;
static pthread_mutex_t *nameless;

/* It takes this much CPU time on any machine, however busy. */
static OWN_FRAME void burn(long milliseconds)
{
    struct timespec used;
    do {
        for (volatile int i = 0; i < 200000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static void divide_work(long index)
{
    (void)index;
    burn(BURN_MS / thread_count);
}

static void repeat_work(long index)
{
    (void)index;
    burn(BURN_MS);
}

/* The first thread has the lock from the start, and the others spin in libc until it is done. */
static void spin(long index)
{
    if (index == 0)
        burn(BURN_MS);
    else
        pthread_spin_lock(&spinlock);
    pthread_spin_unlock(&spinlock);
}

static OWN_FRAME void take_turns(long index)
{
    (void)index;
    for (int i = 0; i < TURNS; i++) {
        pthread_mutex_lock(nameless);
        usleep(2000);
        pthread_mutex_unlock(nameless);
    }
}

static const struct mode {
    const char *name;
    void (*work)(long index);
} modes[] = {{"divided", divide_work},
             {"repeated", repeat_work},
             {"spinning", spin},
             {"locked", take_turns}};

static const struct mode *mode;

static void *run_thread(void *index)
{
    mode->work((long)index);
    return NULL;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            mode = &modes[i];
    thread_count = mode ? (int)strtol(argv[2], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    nameless = malloc(sizeof *nameless);
    if (!nameless || pthread_mutex_init(nameless, NULL) != 0 ||
        pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE) != 0)
        return 1;
    pthread_spin_lock(&spinlock);

    pthread_t threads[MAX_THREADS] = {0};
    for (long i = 1; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            return 1;
    mode->work(0);
    for (int i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%d done\n", thread_count);
    return 0;
}
