/*
 * Keeps LTTng usable across fork(). Without its fork calls, a child inherits locks and readers of
 * threads that it does not have, and never registers with the daemon.
 */
#include <dlfcn.h>
#include <errno.h>
#include <lttng/ust-fork.h>
#include <pthread.h>
#include <signal.h>

#include "registration.h"

static __thread sigset_t saved_signals;

static void before_fork(void)
{
    lttng_ust_before_fork(&saved_signals);
}

static void after_fork_in_parent(void)
{
    int saved_errno = errno;
    lttng_ust_after_fork_parent(&saved_signals);
    errno = saved_errno;
}

static void after_fork_in_child(void)
{
    /* LTTng forks a helper of its own to create a wait page, and does nothing in that child. */
    static bool is_registering;
    if (is_registering)
        return;
    int saved_errno = errno;
    is_registering = true;
    lttng_ust_after_fork_child(&saved_signals);
    is_registering = false;
    cv_registration_end();
    errno = saved_errno;
}

__attribute__((constructor)) static void watch_forks(void)
{
    /* LTTng's own wrapper makes the same calls, and making them twice deadlocks. */
    if (!dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD))
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
