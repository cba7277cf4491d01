#include "reasons.h"

#include <string.h>

#include "viewer/format/kernel-trace.h"
#include "viewer/format/pattern.h"
#include "viewer/format/stops.h"

/* In each list, a pattern may have '*'. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
/* The first row that has a function of the chain counts. A fault waits in io_schedule too. */
static const struct {
    State state;
    const char *const *functions;
} by_chain[] = {
    {STATE_MEMORY, LIST("*do_page_fault", "*exc_page_fault", "do_mem_abort", "handle_mm_fault",
        "try_to_free_*pages", "__alloc_pages_slowpath", "try_to_compact_pages",
        "*mem_cgroup_handle_over_high", "mmap_*_lock*", "lock_mm_and_find_vma", "*vma_start_write",
        "vm_mmap_pgoff", "__vm_munmap", "do_mprotect_pkey", "do_madvise", "dup_mmap", "dup_mm",
        "exit_mmap", "lru_add_drain_all")},
    {STATE_SYNCHRONIZATION, LIST("*futex_wait*", "futex_lock_pi", "do_futex", "do_wait",
        "locks_lock_inode_wait", "fcntl_setlk", "wait_for_vfork_done", "*semtimedop", "do_msgrcv",
        "do_msgsnd", "wq_sleep", "*sigsuspend", "do_sigtimedwait", "de_thread")},
    {STATE_SLEEP, LIST("do_nanosleep", "hrtimer_nanosleep", "*_sys_pause")},
    {STATE_IO, LIST("io_schedule*", "vfs_*", "*pipe_read", "*pipe_write", "pipe_wait*", "fifo_open",
        "do_sys_poll", "do_select", "core_sys_select", "ep_poll", "do_epoll_wait", "sock_*msg*",
        "*_recvmsg", "*_sendmsg", "sk_*wait*", "*_accept*", "*_connect", "io_cqring_wait",
        "read_events", "path_openat", "filename_lookup", "iterate_dir", "do_unlinkat", "do_truncate",
        "do_splice*", "do_sendfile", "__fput", "jbd2_*", "ext4_*", "xfs_*", "btrfs_*", "fuse_*",
        "rpc_*", "n_tty_*", "tty_*", "*_sync_file", "ksys_sync", "*_sys_ioctl")},
};

static const struct {
    State state;
    const char *const *calls;
} by_call[] = {
    {STATE_MEMORY, LIST("brk", "mmap*", "munmap", "mremap", "mprotect", "madvise", "mlock*",
        CALL_FAULT)},
    {STATE_SYNCHRONIZATION, LIST("futex*", "wait*", "vfork", "clone*", "flock", "rt_sigsuspend",
        "rt_sigtimedwait", "sem*op", "msgrcv", "msgsnd", "mq_timed*")},
    {STATE_SLEEP, LIST("*nanosleep*", "pause")},
    {STATE_IO, LIST("*read*", "*write*", "recv*", "send*", "*poll*", "*select*", "*sync*", "*stat*",
        "open*", "close*", "mkdir*", "rmdir", "rename*", "*link*", "getdents*", "fallocate",
        "fadvise*", "*truncate", "copy_file_range", "splice", "io_*", "fch*", "utime*", "accept*",
        "connect", "ioctl")},
};

/*
 * Where tracing is forbidden, as by Yama, /proc gives no system call, and of the chain only the
 * innermost function outside the scheduler. Which one that is depends on what the kernel's compiler
 * inlined. These are the ones that the first table lacks.
 */
static const struct {
    State state;
    const char *const *functions;
} by_wait_channel[] = {
    {STATE_MEMORY, LIST("handle_userfault", "*migration_entry_wait*", "reclaim_throttle",
        "throttle_direct_reclaim", "do_swap_page")},
    {STATE_SYNCHRONIZATION, LIST("futex_*", "kernel_clone", "_do_fork", "kernel_wait*",
        "*_sys_flock", "*lock_inode_wait", "do_lock_file_wait", "*_sys_rt_sigtimedwait",
        "do_mq_timed*")},
    {STATE_SLEEP, LIST("*_nsleep*", "*nanosleep*")},
    {STATE_IO, LIST("do_poll", "poll_schedule_timeout", "do_epoll_*", "wait_woken", "unix_*",
        "__skb_wait_for_more_packets", "skb_wait_for_more_packets", "sock_alloc_send_pskb",
        "inet_*", "netlink_*", "wait_for_partner", "do_wait_intr*", "eventfd_*", "timerfd_read*",
        "signalfd_*", "*notify_read", "*_sys_io_uring_enter", "io_cqring_*", "do_io_getevents",
        "folio_wait_*", "wait_on_page_*", "__folio_lock*", "__lock_page*", "*wait_on_buffer",
        "submit_bio_wait", "bio_await*", "blk_*", "blkdev_*", "__blkdev_direct_IO*", "*iomap_dio_*",
        "rq_qos_wait", "balance_dirty_pages", "wb_wait_for_completion", "wait_transaction_locked",
        "xlog_*", "nfs_*", "request_wait_answer", "devkmsg_read", "evdev_read", "drm_read")},
};

/* The innermost functions of a chain, above the one that asked to sleep. */
static const char *const schedulers[] = {"schedule*", "__schedule*", "perf_*", "trace_*",
    "__trace*", "*lttng*", NULL};

/* The kernel runs these as threads of the program. They sleep in their main loop for want of work. */
static const struct {
    const char *api;
    const char *const *functions;
} kernel_workers[] = {
    {"io_uring worker", LIST("io_wq_worker", "io_wqe_worker", "io_sq_thread")},
    {"vhost worker", LIST("vhost_task_fn")},
};

/* With no other cause in sight, the thread waits for one of the kernel's own locks. */
static const char *const kernel_locks[] = {"rwsem_down_*", "down_read*", "down_write*",
    "*mutex_lock*", "percpu_rwsem_wait", "percpu_down_write", "wait_for_co*", "synchronize_*rcu*",
    "affine_move_task", NULL};

static const struct {
    const char *kind;
    const char *const *functions;
} lock_kinds[] = {
    {"mutex", LIST("pthread_mutex_*", "mtx_*")},
    {"rwlock", LIST("pthread_rwlock_*")},
    {"condition", LIST("pthread_cond_*", "cnd_*")},
    {"semaphore", LIST("sem_*")},
    {"barrier", LIST("pthread_barrier_*")},
    {"once", LIST("pthread_once*", "call_once")},
};

static const char *const joins[] = {"pthread_*join*", "thrd_join", NULL};

static const char *const event_loops[] = {"XNextEvent", "XPeekEvent", "XIfEvent",
    "XPeekIfEvent", "XMaskEvent", "XWindowEvent", "xcb_wait_for_event", "wl_display_dispatch",
    "wl_display_dispatch_queue", "gtk_main", "gtk_main_iteration*", "gtk_dialog_run",
    "QEventLoop::exec*", "Q*Application::exec*", "QEventDispatcher*::processEvents*",
    "SDL_WaitEvent*", "glfwWaitEvents*", NULL};

/* These serve programs without a user interface too, and count only where GTK is loaded. */
static const char *const glib_loops[] = {"g_application_run", "g_main_loop_run",
    "g_main_context_iteration", NULL};

/* Between an event loop and its handlers. */
static const char *const dispatchers[] = {"g_main_*dispatch*", "g_signal_emit*",
    "ffi_call*", "Q*Application::notify*", "_glfwInput*", NULL};

/* Where libc calls the program, and not the program libc. */
static const char *const entry_points[] = {"start_thread", "*clone", "*clone3",
    "__libc_start_*", "_start", NULL};
/* clang-format on */

static gboolean is_among(const char *name, const char *const *patterns)
{
    gsize length = strlen(name);
    for (; *patterns; patterns++) {
        /* GLib compiles the pattern for each call. Few names have even its first word. */
        const char *word = *patterns + (**patterns == '*');
        if ((word > *patterns || *word == *name) &&
            memmem(name, length, word, strcspn(word, "*")) && pattern_matches(*patterns, name))
            return TRUE;
    }
    return FALSE;
}

static const char *function_at(const Stacks *stacks, guint32 node)
{
    return string_pool_get(stacks->strings, stacks_frame(stacks, node)->function);
}

static gboolean chain_has(const Evidence *evidence, const char *const *patterns)
{
    for (guint32 node = evidence->kernel_stack; node;
         node = stacks_node(evidence->stacks, node)->caller)
        if (is_among(function_at(evidence->stacks, node), patterns))
            return TRUE;
    return FALSE;
}

/* The kernel function that called the scheduler, or "". */
static const char *find_sleeper(const Evidence *evidence)
{
    for (guint32 node = evidence->kernel_stack; node;
         node = stacks_node(evidence->stacks, node)->caller)
        if (!is_among(function_at(evidence->stacks, node), schedulers))
            return function_at(evidence->stacks, node);
    return "";
}

static gboolean is_futex_call(const Evidence *evidence)
{
    return g_str_has_prefix(evidence->call, "futex");
}

static State find_state(const Evidence *evidence)
{
    for (gsize i = 0; i < G_N_ELEMENTS(by_chain); i++)
        if (chain_has(evidence, by_chain[i].functions))
            return by_chain[i].state;
    for (gsize i = 0; i < G_N_ELEMENTS(by_call); i++)
        if (is_among(evidence->call, by_call[i].calls))
            return by_call[i].state;
    for (gsize i = 0; i < G_N_ELEMENTS(by_wait_channel); i++)
        if (chain_has(evidence, by_wait_channel[i].functions))
            return by_wait_channel[i].state;
    return chain_has(evidence, kernel_locks) ? STATE_SYNCHRONIZATION : STATE_BLOCKED;
}

/* The outermost known name near the top. A static program has no border to libc to go by. */
static const char *find_known_api(const Evidence *evidence)
{
    enum { REACH = 6 };
    const char *api = NULL;
    guint32 node = evidence->stack;
    for (int i = 0; node && i < REACH; i++, node = stacks_node(evidence->stacks, node)->caller) {
        const char *name = function_at(evidence->stacks, node);
        name += strspn(name, "_");
        /* A sanitizer's wrapper has the function's name after its own prefix. */
        name += g_str_has_prefix(name, "interceptor_") ? strlen("interceptor_") : 0;
        for (gsize kind = 0; kind < G_N_ELEMENTS(lock_kinds); kind++)
            api = is_among(name, lock_kinds[kind].functions) ? name : api;
        api = is_among(name, joins) ? name : api;
    }
    return api;
}

/* The function of libc that the program called, or NULL. */
static const char *find_api(const Evidence *evidence)
{
    const Stacks *stacks = evidence->stacks;
    guint32 node = evidence->stack, outermost = 0;
    for (; node && stacks_frame(stacks, node)->origin == ORIGIN_RUNTIME;
         node = stacks_node(stacks, node)->caller)
        outermost = node;
    const char *name = outermost ? function_at(stacks, outermost) : "";
    gboolean was_called = outermost && node && stacks_frame(stacks, node)->origin != ORIGIN_NOTE;
    gboolean is_public = was_called && !strstr(name, "+0x") && !g_str_equal(name, "syscall") &&
                         !is_among(name, entry_points);
    /* Another library's tail call can lead straight to one of libc's inner functions. */
    const char *known =
        (!is_public || name[0] == '_') && is_futex_call(evidence) ? find_known_api(evidence) : NULL;
    return known || !is_public ? known : name;
}

static gboolean is_in_event_loop(const Evidence *evidence)
{
    const Stacks *stacks = evidence->stacks;
    gboolean passed_own_code = FALSE;
    for (guint32 node = evidence->stack; node; node = stacks_node(stacks, node)->caller) {
        const char *name = function_at(stacks, node);
        gboolean is_own = stacks_frame(stacks, node)->origin == ORIGIN_OWN;
        if (is_among(name, dispatchers))
            return FALSE;
        /* The program's code inside a library's loop is a handler. A toolkit may be linked in. */
        if (is_among(name, event_loops) || (stacks->has_gtk && is_among(name, glib_loops)))
            return is_own || !passed_own_code;
        passed_own_code |= is_own;
    }
    return FALSE;
}

static void describe_futex(const Evidence *evidence, const char *api, Reason *reason)
{
    enum { COMMAND_MASK = 0x7f, FUTEX_WAIT = 0, FUTEX_LOCK_PI = 6, FUTEX_LOCK_PI2 = 13 };
    reason->is_join = api && is_among(api, joins);
    if (reason->is_join)
        return;
    for (gsize i = 0; api && i < G_N_ELEMENTS(lock_kinds); i++)
        if (is_among(api, lock_kinds[i].functions))
            reason->lock_kind = lock_kinds[i].kind;

    /* On its way out, a wait for a condition takes the mutex again, with another command. */
    guint32 command = evidence->operation & COMMAND_MASK;
    if (api && g_strcmp0(reason->lock_kind, "condition") == 0 && strstr(api, "wait") &&
        (command == FUTEX_WAIT || command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2))
        reason->lock_kind = "mutex";
    reason->is_libcs = api && !reason->lock_kind;
    if (!reason->lock_kind)
        reason->lock_kind = api ? "libc" : "futex";
}

static Reason find_in_call(const Evidence *evidence)
{
    const char *api =
        *evidence->call && !g_str_equal(evidence->call, CALL_FAULT) ? find_api(evidence) : NULL;
    Reason reason = {.state = find_state(evidence),
                     .is_yield = g_str_equal(evidence->call, "sched_yield"),
                     .api = api ? api : evidence->call};
    if (!*reason.api && reason.state == STATE_MEMORY)
        reason.api = CALL_FAULT;
    else if (!*reason.api && chain_has(evidence, LIST("*futex*")))
        reason.api = "futex";
    if (reason.state == STATE_SYNCHRONIZATION && is_futex_call(evidence))
        describe_futex(evidence, api, &reason);
    else if (chain_has(evidence, LIST("locks_lock_inode_wait", "fcntl_setlk")) ||
             g_str_equal(evidence->call, "flock"))
        reason.lock_kind = "file";

    gboolean polls = is_among(evidence->call, LIST("*poll*", "*select*"));
    if ((polls || g_strcmp0(reason.lock_kind, "condition") == 0) && is_in_event_loop(evidence)) {
        reason.state = STATE_UI;
        reason.lock_kind = NULL;
    } else if (polls && reason.state == STATE_IO && evidence->stack && !evidence->value &&
               !strstr(evidence->call, "epoll")) {
        reason.state = STATE_SLEEP; /* With no descriptors, only the timeout is left. */
    }
    for (guint32 node = evidence->stack; node; node = stacks_node(evidence->stacks, node)->caller)
        reason.is_tracers |= stacks_frame(evidence->stacks, node)->origin == ORIGIN_TRACER;
    return reason;
}

Reason reason_find(const Evidence *evidence)
{
    const char *sleeper = find_sleeper(evidence);
    const char *stop = call_is_stop(evidence->call) ? evidence->call : stop_in_function(sleeper);
    if (stop)
        return (Reason){.state = STATE_SLEEP, .api = stop};
    for (gsize i = 0; i < G_N_ELEMENTS(kernel_workers); i++)
        if (is_among(sleeper, kernel_workers[i].functions))
            return (Reason){.state = STATE_SYNCHRONIZATION, .api = kernel_workers[i].api};
    return find_in_call(evidence);
}
