/*
 * Keeps LTTng usable across fork(). Without its fork calls, a child inherits locks and readers of
 * threads that it does not have, and never registers with the daemon.
 *
 * A child that registers costs the daemon milliseconds and three descriptors. cvviz record's
 * buffers are shared by all processes of a user, so a child can instead go on writing to those that
 * it has inherited. It then misses every later session, so it does that only where it would
 * otherwise fail or wait in a long queue.
 */
#include "fork.h"

#include <dlfcn.h>
#include <errno.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>
#include <pthread.h>
#include <signal.h>

#include "descriptors.h"
#include "listeners.h"
#include "registration.h"

bool cv_fork_has_inherited;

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

/* A parent that has inherited may itself have a session that is over. */
static bool inherit_session(void)
{
    static uint32_t session;
    if (!cv_registration_is_dispensable() ||
        (cv_fork_has_inherited && session != cv_registry_session()))
        return false;
    session = cv_registry_session();
    cv_listeners_forget();
    /* The daemon must see the parent's connection end with the parent. */
    cv_descriptors_close_sockets();
    lttng_ust_after_fork_parent(&saved_signals);
    /* This forgets the readers among the parent's other threads. */
    lttng_ust_urcu_before_fork();
    lttng_ust_urcu_after_fork_child();
    cv_registry_report(CV_ABSENCE_INHERITED);
    return true;
}

static void after_fork_in_child(void)
{
    /* LTTng forks a helper of its own to create a wait page, and does nothing in that child. */
    static bool is_registering;
    if (is_registering)
        return;
    int saved_errno = errno;
    cv_fork_has_inherited = inherit_session();
    if (!cv_fork_has_inherited) {
        is_registering = true;
        lttng_ust_after_fork_child(&saved_signals);
        is_registering = false;
        cv_registration_end();
    }
    errno = saved_errno;
}

__attribute__((constructor)) static void watch_forks(void)
{
    /* LTTng's own wrapper makes the same calls, and making them twice deadlocks. */
    if (!dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD))
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
