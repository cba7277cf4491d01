/*
 * service PAUSE_US [NOTES]: serves requests until it is ended, each through a new pipe and a new
 * thread, and every sixteenth through a new process. One thread is stuck on a mutex from the start.
 * SIGUSR1 raises an alert. SIGUSR2 ends the warm-up, in which each request has NOTES long messages.
 */
#include <cvmarkers.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t forgotten_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile sig_atomic_t last_signal;
static cv_series *requests;

static __attribute__((noinline)) void *wait_for_ever(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "stuck");
    cv_span span = cv_span_enter_ex(requests, CV_IMPORTANCE_HIGH, 0, "hung job");
    pthread_mutex_lock(&forgotten_lock);
    cv_span_leave(span);
    return unused;
}

static __attribute__((noinline)) void *answer_slowly(void *fd)
{
    usleep(100);
    return write(*(int *)fd, "x", 1) == 1 ? NULL : fd;
}

static __attribute__((noinline)) void await_answer(int fd)
{
    char byte;
    if (read(fd, &byte, 1) != 1)
        abort();
}

static void serve(int number)
{
    int ends[2];
    pthread_t thread;
    if (pipe(ends) < 0 || pthread_create(&thread, NULL, answer_slowly, &ends[1]) != 0)
        abort();
    await_answer(ends[0]);
    pthread_join(thread, NULL);
    close(ends[0]);
    close(ends[1]);
    /* Unlike fork, this runs no handler of LTTng's, which would take 10 ms. */
    if (number % 16 == 0 && system("exit") != 0)
        abort();
}

static void note_signal(int number)
{
    last_signal = number;
}

int main(int argc, char **argv)
{
    long pause = argc > 1 ? strtol(argv[1], NULL, 10) : 10000;
    long notes = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    signal(SIGUSR1, note_signal);
    signal(SIGUSR2, note_signal);
    requests = cv_series_create(cv_writer_create(NULL, "Service"), "Requests");
    pthread_t stuck;
    pthread_mutex_lock(&forgotten_lock);
    pthread_create(&stuck, NULL, wait_for_ever, NULL);

    cv_span warm_up = cv_span_enter(requests, "warm-up");
    for (int number = 0;; number++) {
        cv_span span = cv_span_enter(requests, "request %d", number);
        serve(number);
        for (long i = 0; i < notes; i++)
            cv_message(requests, "%0200ld", i);
        cv_span_leave(span);
        int received = __atomic_exchange_n(&last_signal, 0, __ATOMIC_RELAXED);
        if (received == SIGUSR1)
            cv_alert(requests, "too slow");
        if (received == SIGUSR2) {
            cv_span_leave(warm_up);
            notes = 0;
        }
        usleep(pause);
    }
}
