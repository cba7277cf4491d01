/*
 * libcvmarkers/lttng/host: stands between liblttng-ust and the host program, where LTTng 2.13 to
 * 2.15 would do it harm: through descriptors, mappings, fork(), the wait for a daemon, and exit.
 *
 * This file redirects a few of liblttng-ust's imports to the other files here, and replaces its
 * destructors (object.c). Nothing of the host's is edited and nothing is preloaded, so this holds
 * under any session and for any way of closing a descriptor.
 *
 * It has to happen before LTTng's constructor starts its threads, which is before any constructor
 * of ours. That constructor calls lttng_ust_tp_init(), and finds ours first because the module
 * precedes its dependencies. A host that brought LTTng itself has bound the name already, and its
 * LTTng stays as it is.
 */
#include <dlfcn.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>

#include "cvmarkers.h"
#include "descriptors.h"
#include "ending.h"
#include "listeners.h"
#include "mappings.h"
#include "object.h"
#include "registration.h"

CV_EXPORT_ void lttng_ust_tp_init(void);

static cv_function lttngs_init;

static void redirect_imports(void)
{
    static const struct {
        const char *name;
        cv_function replacement;
    } imports[] = {
        {"close", (cv_function)cv_descriptor_close},
        {"shutdown", (cv_function)cv_descriptor_shutdown},
        {"write", (cv_function)cv_descriptor_write},
        {"sendmsg", (cv_function)cv_descriptor_sendmsg},
        {"recvmsg", (cv_function)cv_descriptor_recvmsg},
        {"lttng_ust_add_fd_to_tracker", (cv_function)cv_descriptor_adopt},
        {"mmap64", (cv_function)cv_mapping_create},
#ifdef __LP64__
        {"mmap", (cv_function)cv_mapping_create},
#endif
        {"pthread_create", (cv_function)cv_listener_create},
        {"connect", (cv_function)cv_registration_connect},
        {"sem_timedwait", (cv_function)cv_registration_wait},
        {"sleep", (cv_function)cv_registration_pause},
    };
    struct cv_object lttng;
    if (cv_object_find(&lttng, (cv_function)lttng_ust_before_fork))
        for (size_t i = 0; i < sizeof imports / sizeof *imports; i++)
            cv_object_redirect(&lttng, imports[i].name, imports[i].replacement);
}

static void replace_destructors(void)
{
    /* One function of each: the module, liblttng-ust, its -tracepoint and its -common. */
    const cv_function members[] = {replace_destructors, (cv_function)lttng_ust_before_fork,
                                   lttngs_init, lttng_ust_urcu_synchronize_rcu};
    struct cv_object object;
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        if (cv_object_find(&object, members[i]))
            cv_object_replace_destructors(&object, cv_ending_postpone);
}

static bool is_in_lttng(void *address)
{
    struct cv_object holder, lttng;
    return cv_object_find(&holder, (cv_function)address) &&
           cv_object_find(&lttng, (cv_function)lttng_ust_before_fork) && holder.base == lttng.base;
}

/*
 * LTTng's constructor runs again in the child of each fork(). liblttng-ust-tracepoint calls this
 * too, and in LTTng-UST 2.13.9 it comes first.
 */
void lttng_ust_tp_init(void)
{
    static void *constructor;
    void *caller = __builtin_return_address(0);
    if (!lttngs_init)
        lttngs_init = (cv_function)dlsym(RTLD_NEXT, "lttng_ust_tp_init");
    if (!constructor && is_in_lttng(caller)) {
        constructor = caller;
        redirect_imports();
        replace_destructors();
    }
    if (caller == constructor) {
        cv_listeners_forget();
        cv_registration_begin();
        cv_ending_watch_thread();
    }
    lttngs_init();
}
