/*
 * Emits markers as its standard input says. Each line is a command and a number, and is answered
 * with the process's id once it is done. A flag's text is its number among those of its thread.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cvmarkers.h>

enum { MAX_THREADS = 64 };

static long emitted;
static const char *counter_path;

static void flags(long count)
{
    for (long i = 0; i < count; i++)
        cv_flag(NULL, "%ld", emitted++);
}

static void *emit_flags(void *count)
{
    for (long i = 0; i < *(long *)count; i++)
        cv_flag(NULL, "%ld", i);
    return NULL;
}

static void flags_on_two_threads(long count)
{
    pthread_t thread;
    pthread_create(&thread, NULL, emit_flags, &count);
    emit_flags(&count);
    pthread_join(thread, NULL);
}

static void open_span(long number)
{
    (void)cv_span_enter(NULL, "open %ld", number);
}

static void alert(long number)
{
    cv_alert(NULL, "alert %ld", number);
}

/* Waits until a session listens, or until none does. */
static void await(long listens)
{
    alarm(30);
    while (cv_is_enabled(NULL) != (listens != 0))
        usleep(1000);
    alarm(0);
}

static void stay_on_this_cpu(long unused)
{
    (void)unused;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *emit_for_ever(void *counter)
{
    for (volatile long *count = counter;; ++*count)
        cv_flag(NULL, "%ld", *count);
    return NULL;
}

/* Each thread counts its finished calls in a word of the file that the argument names. */
static void flood(long threads)
{
    int fd = open(counter_path, O_RDWR | O_CREAT, 0666);
    if (threads > MAX_THREADS || fd < 0 || ftruncate(fd, threads * (long)sizeof(long)) < 0)
        exit(2);
    long *counters = mmap(NULL, threads * sizeof(long), PROT_WRITE, MAP_SHARED, fd, 0);
    pthread_t thread;
    for (long i = 0; i < threads; i++)
        pthread_create(&thread, NULL, emit_for_ever, &counters[i]);
}

static void protect_pages_with(const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t page = (size_t)getpagesize();
    for (char line[512]; maps && fgets(line, sizeof line, maps);) {
        char *start, *end, *found;
        if (strstr(line, "/markers_") && sscanf(line, "%p-%p", &start, &end) == 2 &&
            (found = memmem(start, end - start, text, strlen(text))))
            mprotect(found - (size_t)found % page, page, PROT_READ);
    }
    if (maps)
        fclose(maps);
}

/* The next marker gets its place in LTTng's buffer, and faults when it is written there. */
static void die_inside_marker(long unused)
{
    stay_on_this_cpu(unused);
    for (int i = 0; cv_is_enabled(NULL); i++) {
        char text[64];
        snprintf(text, sizeof text, "last words %d of %d", i, getpid());
        cv_message_text(NULL, text);
        protect_pages_with(text);
    }
    exit(2);
}

static void lose_child_inside_marker(long unused)
{
    if (fork() == 0)
        die_inside_marker(unused);
    wait(NULL);
}

/* The child takes the commands from here on. */
static void hand_over(long unused)
{
    (void)unused;
    if (fork() == 0)
        return;
    wait(NULL);
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long number);
    } commands[] = {
        {"flags", flags},           {"open", open_span},
        {"alert", alert},           {"await", await},
        {"pin", stay_on_this_cpu},  {"flood", flood},
        {"die", die_inside_marker}, {"lose-child", lose_child_inside_marker},
        {"fork", hand_over},        {"twice", flags_on_two_threads},
    };
    counter_path = argc > 1 ? argv[1] : "";
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        size_t length = strcspn(line, " \n");
        for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
            if (strlen(commands[i].name) == length && strncmp(line, commands[i].name, length) == 0)
                commands[i].run(strtol(line + length, NULL, 10));
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}
