/*
 * wide PATTERN: shows a pattern on all CPUs. It counts its work in CPU time, so it suits an
 * emulator whose many CPUs share a few cores.
 */
#include <fcntl.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "examples/patterns/example.h"

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER,
                       stock_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t gate, door;
static void *(*pattern)(void *);
static sem_t parcels, room;
static volatile int is_ready;

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define WORK(name)                                                                                 \
    NAMED static void name(double seconds)                                                         \
    {                                                                                              \
        for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)                           \
            for (volatile int i = 0; i < 100000;)                                                  \
                i = i + 1;                                                                         \
    }

WORK(render)
WORK(post)
WORK(merge)
WORK(pack)

static int index_of(const void *worker)
{
    return ((const struct worker *)worker)->index;
}

static void *work_evenly(void *worker)
{
    render(4);
    return worker;
}

static void *contend(void *worker)
{
    for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&ledger_lock);
        post(2.0 / example_cores());
        pthread_mutex_unlock(&ledger_lock);
        render(0.02);
    }
    return worker;
}

static void *straggle(void *worker)
{
    render(index_of(worker) ? 1.5 : 6);
    return worker;
}

static void *narrow(void *worker)
{
    render(1.5);
    pthread_barrier_wait(&gate);
    if (index_of(worker) < 2)
        merge(6);
    return worker;
}

static void *stream(void *worker)
{
    for (int i = 0; i < 40; i++) {
        sem_wait(index_of(worker) ? &room : &parcels);
        index_of(worker) ? render(0.02) : pack(0.1);
        sem_post(index_of(worker) ? &parcels : &room);
    }
    return worker;
}

NAMED static void *await_flag(void *worker)
{
    if (index_of(worker) == 0) {
        merge(4);
        is_ready = 1;
    }
    while (!is_ready)
        CPU_RELAX();
    return worker;
}

NAMED static void *touch_pages(void *worker)
{
    enum { SIZE = 4 << 20 };
    for (double end = example_now() + 3; example_now() < end;) {
        char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int at = 0; at < SIZE; at += 4096)
            pages[at] = 1;
        munmap(pages, SIZE);
    }
    return worker;
}

static void *sync_journal(void *worker)
{
    int fd = open("journal", O_WRONLY | O_CREAT, 0600);
    for (double end = example_now() + 3; example_now() < end;)
        example_require(pwrite(fd, "x", 1, 0) == 1 && fsync(fd) == 0, "write the journal");
    return worker;
}

static void *cross(void *worker)
{
    int index = index_of(worker);
    if (index < 2)
        pthread_mutex_lock(index ? &ledger_lock : &stock_lock);
    pthread_barrier_wait(&gate);
    pthread_mutex_lock(index ? &stock_lock : &ledger_lock);
    return worker;
}

static void *starve(void *worker)
{
    sem_wait(&parcels);
    return worker;
}

/* Starting and ending threads beside busy ones takes an emulator seconds. */
static void *take_part(void *worker)
{
    pthread_barrier_wait(&door);
    pattern(worker);
    pthread_barrier_wait(&door);
    _exit(0);
}

int main(int argc, char **argv)
{
    example_parse(argc, argv, "PATTERN");
    int cores = example_cores();
    const struct {
        const char *name;
        void *(*start)(void *);
        int threads;
    } patterns[] = {{"even", work_evenly, cores},
                    {"lock-contention", contend, cores},
                    {"load-imbalance", straggle, cores},
                    {"serial-phase", narrow, cores},
                    {"bottleneck-stage", stream, 2},
                    {"too-few-threads", work_evenly, 2},
                    {"oversubscription", work_evenly, cores * 5 / 2},
                    {"spin-wait", await_flag, cores},
                    {"paging", touch_pages, cores},
                    {"inefficient-io", sync_journal, 2},
                    {"deadlock", cross, cores},
                    {"hang", starve, cores}};
    pthread_barrier_init(&gate, NULL, cores);
    sem_init(&parcels, 0, 0);
    sem_init(&room, 0, 2);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (strcmp(patterns[i].name, example_operand("")) != 0)
            continue;
        pattern = patterns[i].start;
        pthread_barrier_init(&door, NULL, patterns[i].threads);
        team_run("worker", patterns[i].threads, take_part);
    }
    return 0;
}
