/*
 * Uses markers in the ways that a batch could get wrong. Each argument names one, with its count.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cvmarkers.h>

static cv_series *series;
static long count;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, argument) != 0)
        abort();
    pthread_attr_destroy(&attributes);
    return thread;
}

static void make_spans(const char *text, long spans)
{
    for (long i = 0; i < spans; i++)
        cv_span_leave(cv_span_enter_text(series, text));
}

/* Prints the clock's reading before and after each flag. The pauses go up to a millisecond. */
static void times(void)
{
    for (long i = 0; i < count; i++) {
        long long until = now() + (i % 100 ? i % 7 * 3000 : i * 7919 % 1000000), before;
        while ((before = now()) < until)
            continue;
        cv_flag(series, "timed");
        long long after = now();
        printf("time %lld %lld\n", before, after);
    }
}

static void *end_flow(void *flow)
{
    cv_flow_end(*(cv_flow *)flow);
    return NULL;
}

/* Whatever is the same at one address, or differs there, over many batches. */
static void sites(void)
{
    char changing[] = "text 0", wide[3000];
    memset(wide, 'w', sizeof wide);
    cv_span outer = cv_span_enter(series, "outer");
    for (int i = 0; i < count; i++) {
        changing[5] = (char)('0' + i / 2 % 3);
        cv_flag_text(series, changing);
        cv_series *brief = cv_series_create(NULL, changing);
        cv_flag(brief, "of a brief series");
        cv_flag(brief, "of a brief series");
        cv_series_destroy(brief);
        cv_message_ex(series, i % 4 + 1, i % 3 * 65536 - 1, "of many kinds");
        cv_flag_text(series, "100%%");
        cv_flag(series, "100%%");
        cv_counter(series, "level", i / 4.0);
        cv_flag(series, "%.*s", i * 37 % (int)sizeof wide, wide);
    }
    cv_flow flow = cv_flow_begin(series, "handed over");
    pthread_join(start_thread(end_flow, &flow), NULL);
    cv_span_leave(outer);
}

static void distinct(void)
{
    for (long i = 0; i < count; i++) {
        char text[32];
        snprintf(text, sizeof text, "%ld", i);
        cv_flag_text(series, text);
    }
}

static pthread_barrier_t gathered;

static void *mark_and_gather(void *unused)
{
    cv_span span = cv_span_enter(series, "in a crowd");
    pthread_barrier_wait(&gathered);
    cv_span_leave(span);
    return unused;
}

/* So many threads at once. */
static void crowd(void)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_barrier_init(&gathered, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(mark_and_gather, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static volatile sig_atomic_t handled;

static void mark_in_handler(int number)
{
    (void)number;
    make_spans("in a handler", 1);
    handled++;
}

static void signals(void)
{
    long spans = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = mark_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (; handled < count && spans < count * 1000; spans++)
        make_spans("interrupted", 1);
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("signals %d %ld\n", handled, spans);
}

/* A raw clone runs no fork handlers. Parent and child then mark side by side. */
static void clones(void)
{
    make_spans("in the parent", 1);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    make_spans(child ? "in the parent" : "in the clone", count);
    if (!child)
        _exit(0);
    wait(NULL);
}

static void *mark_and_block(void *unused)
{
    make_spans("before blocking", count);
    (void)cv_span_enter(series, "blocked");
    pthread_barrier_wait(&gathered);
    for (;;)
        pause();
    return unused;
}

static void blocks(void)
{
    pthread_barrier_init(&gathered, NULL, 2);
    start_thread(mark_and_block, NULL);
    pthread_barrier_wait(&gathered);
}

/* The recorder looks at the buffer between the bursts. */
static void idles(void)
{
    for (long i = 0; i < count; i++) {
        cv_span span = cv_span_enter(series, "burst %ld", i);
        make_spans("in a burst", 500);
        usleep(50000);
        cv_span_leave(span);
    }
}

static void *flood_one(void *unused)
{
    make_spans("flood", count);
    return unused;
}

static void flood(void)
{
    pthread_t thread = start_thread(flood_one, NULL);
    flood_one(NULL);
    pthread_join(thread, NULL);
}

/* Kills a child in full flight, and prints the spans that it had left by then. */
static void kills(void)
{
    volatile long *done =
        mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0) {
        for (; *done < 4 * count; ++*done)
            make_spans("until killed", 1);
        pause();
    }
    while (*done < count)
        usleep(100);
    kill(child, SIGKILL);
    wait(NULL);
    printf("killed %ld\n", *done);
}

static void fills_shared_memory(void)
{
    static const char block[4096];
    int fd = open("/dev/shm", O_TMPFILE | O_WRONLY, 0600);
    while (write(fd, block, sizeof block) > 0)
        continue;
}

static void crashes(void)
{
    fflush(stdout);
    raise(SIGKILL);
}

static void waits(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"times", times},
        {"sites", sites},
        {"distinct", distinct},
        {"crowd", crowd},
        {"signals", signals},
        {"clones", clones},
        {"blocks", blocks},
        {"idles", idles},
        {"flood", flood},
        {"kills", kills},
        {"crashes", crashes},
        {"waits", waits},
        {"fills", fills_shared_memory},
    };
    enum { MODES = sizeof modes / sizeof *modes };
    series = cv_series_create(NULL, "Batches");
    for (int i = 1; i < argc; i++) {
        size_t mode = 0, length = strcspn(argv[i], "=");
        while (mode < MODES && strncmp(argv[i], modes[mode].name, length) != 0)
            mode++;
        if (mode == MODES)
            return 2;
        count = argv[i][length] ? strtol(argv[i] + length + 1, NULL, 10) : 0;
        modes[mode].run();
    }
    return 0;
}
