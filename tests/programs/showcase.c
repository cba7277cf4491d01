/* A little of everything that the page draws, each part long enough to click. showcase FILE */
#include <cvmarkers.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK = 1 << 20, TICKS = 250 };

static cv_series *steps, *ticks;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held, is_done;

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static __attribute__((noinline)) void compute(int milliseconds)
{
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void *hold_ledger(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    pthread_mutex_lock(&ledger);
    sem_post(&is_held);
    cv_span outer = cv_span_enter(steps, "outer");
    compute(40);
    cv_span inner = cv_span_enter_ex(steps, CV_IMPORTANCE_HIGH, 2, "inner");
    compute(80);
    cv_span_leave(inner);
    cv_span overlapping = cv_span_enter_ex(steps, CV_IMPORTANCE_NORMAL, 3, "overlapping");
    compute(30);
    cv_span_leave(outer);
    pthread_mutex_unlock(&ledger);
    compute(50);
    cv_span_leave(overlapping);
    sem_post(&is_done);
    return unused;
}

static void *await_ledger(void *unused)
{
    prctl(PR_SET_NAME, "waiter");
    sem_wait(&is_held);
    pthread_mutex_lock(&ledger); /* The long wait. */
    pthread_mutex_unlock(&ledger);
    for (int i = 0; i < TICKS; i++)
        cv_flag_ex(ticks, i == 7 ? CV_IMPORTANCE_CRITICAL : CV_IMPORTANCE_LOW, 1, "tick %d", i);
    /* It ends last, on a busy machine too. */
    do
        usleep(150000);
    while (sem_trywait(&is_done) < 0);
    return unused;
}

static void use_disk(const char *path)
{
    char *block = aligned_alloc(4096, BLOCK);
    int fd = open(path, O_RDWR | O_CREAT | O_DIRECT, 0600);
    if (!block || fd < 0 || pwrite(fd, block, BLOCK, 0) != BLOCK ||
        pread(fd, block, BLOCK, 0) != BLOCK)
        exit(1);
    free(block);
    usleep(30000);
    close(fd);
}

int main(int argc, char **argv)
{
    cv_writer *writer = cv_writer_create(NULL, "Showcase");
    steps = cv_series_create(writer, "Steps");
    ticks = cv_series_create(writer, "Ticks");
    sem_init(&is_held, 0, 0);
    sem_init(&is_done, 0, 0);

    cv_span scenario = cv_scenario_enter("Contending");
    pthread_t holder, waiter;
    pthread_create(&holder, NULL, hold_ledger, NULL);
    pthread_create(&waiter, NULL, await_ledger, NULL);
    pthread_join(holder, NULL);
    pthread_join(waiter, NULL);
    cv_span_leave(scenario);

    scenario = cv_scenario_enter("Saving");
    cv_span_enter(steps, "never left");
    if (argc > 1)
        use_disk(argv[1]);
    if (fork() == 0) {
        prctl(PR_SET_NAME, "child");
        compute(20);
        _exit(0);
    }
    wait(NULL);
    cv_span_leave(scenario);
    return 0;
}
