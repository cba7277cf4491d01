/* Does to the library what a program in production may do. Its first argument names the case. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cvmarkers.h>

#include "plugin.h"

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

enum { FIRST_FD = 3, LAST_FD = 1023, BURSTS = 40, BURST = 100, ROUNDS = 200 };

static const char *mode = "", *argument;

static bool is(const char *word, const char *expected)
{
    return word && strcmp(word, expected) == 0;
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

static void in_child(void (*function)(void))
{
    CHECK(fflush(stdout) == 0);
    errno = EDOM;
    pid_t child = fork();
    if (child == 0) {
        CHECK(errno == EDOM);
        function();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static int count_entries(const char *path)
{
    int count = -2;
    DIR *directory = opendir(path);
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void footprint(void)
{
    if (is(argument, "enable"))
        printf("loaded=%d ", cv_enable());
    cv_series *series = cv_series_create(NULL, "series");
    cv_span_leave(cv_span_enter(series, "span %d", 1));
    printf("enabled=%d dlerror=%d threads=%d descriptors=%d\n", cv_is_enabled(series),
           dlerror() != NULL, count_entries("/proc/self/task"), count_entries("/proc/self/fd") - 1);
    cv_series_destroy(series);
}

static void say_pid(void)
{
    cv_flag(NULL, "%d", getpid());
}

static void forks_twice(void)
{
    say_pid();
    in_child(say_pid);
}

static void *fork_from_thread(void *unused)
{
    in_child(forks_twice);
    return unused;
}

static void forks(void)
{
    say_pid();
    in_child(forks_twice);
    if (is(argument, "thread"))
        pthread_join(start(fork_from_thread), NULL);
}

static void becomes_daemon(void)
{
    say_pid();
    CHECK(daemon(1, 1) == 0);
    closefrom(FIRST_FD);
    say_pid();
}

static void close_everything(void)
{
    for (int fd = FIRST_FD; is(argument, "close") && fd <= LAST_FD; fd++)
        close(fd);
    if (is(argument, "closefrom"))
        closefrom(FIRST_FD);
    if (is(argument, "close_range"))
        CHECK(close_range(FIRST_FD, ~0U, 0) == 0);
    if (is(argument, "syscall"))
        CHECK(syscall(SYS_close_range, FIRST_FD, ~0U, 0) == 0);
}

/* Every number that LTTng may have had is now one socket, whose other end is standard input. */
static void take_every_number(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    for (int fd = FIRST_FD; fd <= LAST_FD; fd++)
        CHECK(dup2(ends[1], fd) == fd);
    /* This leaves room for what a sanitizer, or the LTTng of a child, opens. */
    for (int fd = 100; fd < 900; fd++)
        close(fd);
}

static void check_descriptors(void)
{
    struct stat first, each;
    CHECK(fstat(FIRST_FD, &first) == 0);
    for (int fd = FIRST_FD; fd <= LAST_FD; fd = fd == 99 ? 900 : fd + 1)
        CHECK(fstat(fd, &each) == 0 && each.st_ino == first.st_ino);
    char byte;
    CHECK(recv(STDIN_FILENO, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static void check_in_child(void)
{
    cv_flag(NULL, "child");
    check_descriptors();
}

static void wait_for_test(const char *word)
{
    CHECK(puts(word) >= 0 && fflush(stdout) == 0);
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR2);
    CHECK(sigwait(&go, &(int){0}) == 0);
}

/* A stream's last flush comes after every destructor and every exit handler. */
static ssize_t check_at_last(void *cookie, const char *data, size_t size)
{
    (void)cookie;
    (void)data;
    check_descriptors();
    CHECK(write(STDOUT_FILENO, "intact\n", 7) == 7);
    return (ssize_t)size;
}

static void closes(void)
{
    close_everything();
    take_every_number();
    for (int i = 0; i < BURSTS * BURST; i++) {
        cv_flag(NULL, "%1000d", i);
        if (i % BURST == 0)
            usleep(10000);
    }
    in_child(check_in_child);
    if (is(mode, "closes-and-waits"))
        wait_for_test("closed");
    fputc(0, fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_at_last}));
}

static const struct plugin *open_plugin(void **handle)
{
    *handle = dlopen(argument, RTLD_NOW);
    CHECK(*handle);
    return dlsym(*handle, "plugin");
}

static void reloads(void)
{
    size_t heap = 0;
    int descriptors = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2) {
            heap = mallinfo2().uordblks;
            descriptors = count_entries("/proc/self/fd");
        }
        void *handle;
        const struct plugin *plugin = open_plugin(&handle);
        plugin->leave(plugin->enter(NULL, "round"));
        CHECK(dlclose(handle) == 0 && !dlopen(argument, RTLD_NOW | RTLD_NOLOAD));
    }
    printf("bytes a round=%ld descriptors=%d\n", (long)(mallinfo2().uordblks - heap) / (ROUNDS / 2),
           count_entries("/proc/self/fd") - descriptors);
}

static void two_copies(void)
{
    if (is(mode, "enables-before"))
        CHECK(cv_enable());
    void *handle;
    const struct plugin *plugin = open_plugin(&handle);
    if (is(mode, "enables-after"))
        CHECK(cv_enable());
    cv_series *series = cv_series_create(NULL, "shared");
    cv_span_leave(plugin->enter(series, "from the plugin"));
    plugin->leave(cv_span_enter(series, "from the host"));
    dlclose(handle);
    cv_flag(series, "unloaded");
    cv_series_destroy(series);
}

static pid_t first_process;

/* A forked child has lost the other threads, and with them their pointers. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return getpid() != first_process;
}

__attribute__((constructor)) static void construct(int argc, char **argv)
{
    first_process = getpid();
    if (argc > 1 && is(argv[1], "lifetime"))
        cv_flag(NULL, "constructor");
}

__attribute__((destructor)) static void destruct(void)
{
    if (is(mode, "lifetime") || is(mode, "main-ends-first"))
        cv_flag(NULL, "destructor");
}

static void at_exit(void)
{
    cv_flag(NULL, "atexit");
}

/* It asks for a second round, which comes after the destructor of LTTng's own key. */
static pthread_key_t key;

static void at_thread_exit(void *round)
{
    cv_flag(NULL, "thread exit %d", (int)(intptr_t)round);
    if ((intptr_t)round == 1)
        pthread_setspecific(key, (void *)2);
}

static void *exiting_thread(void *unused)
{
    pthread_setspecific(key, (void *)1);
    return unused;
}

static void lifetime(void)
{
    open_plugin(&(void *){NULL});
    CHECK(atexit(at_exit) == 0 && pthread_key_create(&key, at_thread_exit) == 0);
    pthread_join(start(exiting_thread), NULL);
}

static void *outlive_main(void *unused)
{
    usleep(200000);
    cv_flag(NULL, "last thread");
    puts("flushed at exit");
    return unused;
}

static void main_ends_first(void)
{
    pthread_detach(start(outlive_main));
    pthread_exit(NULL);
}

static atomic_int progress;

static void *emit_for_ever(void *unused)
{
    for (;; progress++)
        cv_flag_text(NULL, "busy");
    return unused;
}

static void exits_while_busy(void)
{
    for (int i = 0; i < 4; i++)
        pthread_detach(start(emit_for_ever));
    while (progress < 1000)
        usleep(100);
    cv_flag(NULL, "leaving");
}

static void on_signal(int number)
{
    (void)number;
    int interrupted_errno = errno;
    cv_span span = cv_span_enter_text(NULL, "handler");
    cv_counter(NULL, "signals", progress);
    cv_flow_end(cv_flow_begin_text(NULL, "flow"));
    cv_span_leave(span);
    CHECK(errno == interrupted_errno);
    progress++;
}

static void *be_interrupted(void *unused)
{
    (void)cv_is_enabled(NULL);
    for (progress = 1; progress <= ROUNDS;) {
        void *volatile block = malloc(1 << 12);
        free(block);
        if (is(argument, "markers"))
            cv_flag_text(NULL, "interrupted");
    }
    return unused;
}

static void signals(void)
{
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    pthread_t thread = start(be_interrupted);
    for (int sent = 0; sent < ROUNDS; usleep(10))
        if (progress > sent && pthread_kill(thread, SIGUSR1) == 0)
            sent++;
    pthread_join(thread, NULL);
}

static void exit_in_handler(int number)
{
    (void)number;
    exit(0);
}

static void exits_in_handler(void)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_in_handler}, NULL) == 0);
    cv_flag_text(NULL, "first");
    ualarm(2000, 0);
    emit_for_ever(NULL);
}

static void *be_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    for (; progress < BURSTS * BURST; progress++)
        cv_flag(NULL, "%1000d", 0);
    return unused;
}

static void cancels(void)
{
    pthread_join(start(be_cancelled), NULL);
    CHECK(progress == BURSTS * BURST);
}

static void misuse(void)
{
    cv_writer *writer = cv_writer_create(NULL, "");
    cv_series *first = cv_series_create(writer, NULL), *second = cv_series_create(writer, "");
    static char long_text[CV_TEXT_MAX + 2];
    memset(long_text, 'x', CV_TEXT_MAX + 1);
    const char *volatile none = NULL;
    cv_series_destroy(first);
    cv_writer_destroy(writer);

    errno = EDOM;
    cv_flag_text(second, none);
    cv_flag(second, none, 0);
    cv_message_text(second, "");
    cv_counter(second, none, 1);
    cv_message_text(second, long_text + 1);
    cv_message_text(second, long_text);
    cv_message(second, "%s", long_text);
    cv_flag_ex(second, (cv_importance)99, 0, "%ls", L"\xd800");
    cv_span span = cv_span_enter(second, "twice");
    (void)cv_is_enabled(second);
    cv_series_destroy(second);
    cv_span_leave(span);
    cv_span_leave(span);
#ifndef CVMARKERS_DISABLE
    (cv_span_leave)((cv_span){0, 0});
    (cv_flow_end)((cv_flow){0, 0});
#endif
    cv_series_destroy(NULL);
    cv_writer_destroy(NULL);
    CHECK(errno == EDOM);
}

static void nothing(void)
{
}

/* The test stalls or kills the daemon in between. */
static void loses_daemon(void)
{
    cv_flag(NULL, "before");
    wait_for_test("ready");
    for (int i = 0; i < BURSTS * BURST; i++)
        cv_flag(NULL, "%1000d", i);
    for (int i = 0; i < 40; i++)
        in_child(nothing);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"nothing", nothing},
        {"footprint", footprint},
        {"forks", forks},
        {"daemon", becomes_daemon},
        {"closes", closes},
        {"closes-and-waits", closes},
        {"reloads", reloads},
        {"two-copies", two_copies},
        {"enables-before", two_copies},
        {"enables-after", two_copies},
        {"lifetime", lifetime},
        {"main-ends-first", main_ends_first},
        {"exits-while-busy", exits_while_busy},
        {"signals", signals},
        {"exits-in-handler", exits_in_handler},
        {"cancels", cancels},
        {"misuse", misuse},
        {"loses-daemon", loses_daemon},
    };
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR2);
    sigprocmask(SIG_BLOCK, &go, NULL);
    mode = argc > 1 ? argv[1] : "";
    argument = argc > 2 ? argv[2] : NULL;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (is(mode, modes[i].name)) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
