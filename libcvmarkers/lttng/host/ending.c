/* SPDX-License-Identifier: MIT */
/*
 * LTTng's destructors would lose the markers of the destructors after them, wait for a stalled
 * daemon, and free memory under threads that still emit. The daemon does without them, as it does
 * after _exit(). All that it needs is that no thread dies inside a marker, which wedges a buffer.
 */
#include "ending.h"

#include <errno.h>
#include <lttng/urcu/urcu-ust.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "listeners.h"

/*
 * The name ends as those of LTTng's threads do, which is how the viewer recognizes a tracer's
 * thread.
 */
#define THREAD_NAME "cvmarkers-ust"

enum { DRAIN_TRIES = 2000, DRAIN_PAUSE_US = 500, WATCH_PAUSE_US = 50000 };

static atomic_bool is_drained;
static pthread_key_t watched;
static bool has_key;

/* The host's signals must never come to a thread of ours. */
static bool start_thread(void *(*run)(void *))
{
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    bool is_started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (is_started)
        pthread_detach(thread);
    return is_started;
}

static void *drain(void *unused)
{
    prctl(PR_SET_NAME, THREAD_NAME);
    lttng_ust_urcu_synchronize_rcu();
    is_drained = true;
    return unused;
}

/* A signal handler may hold a thread inside a marker for ever, so the wait has a limit. */
static void finish_markers(int status, void *unused)
{
    (void)status;
    (void)unused;
    cv_tracepoints_silence();
    if (cv_listeners_count_others() == 1 || !start_thread(drain))
        return;
    for (int tries = 0; tries < DRAIN_TRIES && !is_drained; tries++)
        usleep(DRAIN_PAUSE_US);
}

/* A handler that a destructor registers runs after the last destructor. */
void cv_ending_postpone(void)
{
    static bool is_postponed;
    if (!is_postponed)
        is_postponed = on_exit(finish_markers, NULL) == 0;
}

/* The main thread is counted even when it has ended, but then its link to the program is gone. */
static bool is_last_of_host(void)
{
    char byte;
    return readlink("/proc/self/exe", &byte, 1) < 0 && errno == ENOENT &&
           cv_listeners_count_others() == 2;
}

/* glibc exits with 0 when the last thread ends. LTTng's threads keep that from happening. */
static void *exit_when_last(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, THREAD_NAME);
    while (!is_last_of_host())
        usleep(WATCH_PAUSE_US);
    exit(0);
}

static void start_watcher(void *unused)
{
    (void)unused;
    start_thread(exit_when_last);
}

void cv_ending_watch_thread(void)
{
    has_key = has_key || pthread_key_create(&watched, start_watcher) == 0;
    if (has_key)
        pthread_setspecific(watched, &watched);
}
