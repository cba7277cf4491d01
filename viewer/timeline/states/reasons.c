#include "reasons.h"

#include <string.h>

#include "viewer/format/kernel-trace.h"
#include "viewer/format/stops.h"

/* clang-format off */
/* The first row that has a function of the chain counts. A fault waits in io_schedule too. */
static const struct {
    State state;
    const char *const *functions;
} by_chain[] = {
    {STATE_MEMORY, PATTERNS("*do_page_fault", "*exc_page_fault", "do_mem_abort", "handle_mm_fault",
        "try_to_free_*pages", "__alloc_pages_slowpath", "try_to_compact_pages",
        "*mem_cgroup_handle_over_high", "mmap_*_lock*", "lock_mm_and_find_vma", "*vma_start_write",
        "vm_mmap_pgoff", "__vm_munmap", "do_mprotect_pkey", "do_madvise", "dup_mmap", "dup_mm",
        "exit_mmap", "lru_add_drain_all")},
    {STATE_SYNCHRONIZATION, PATTERNS("*futex_wait*", "futex_lock_pi", "do_futex", "do_wait",
        "locks_lock_inode_wait", "fcntl_setlk", "wait_for_vfork_done", "*semtimedop", "do_msgrcv",
        "do_msgsnd", "wq_sleep", "*sigsuspend", "do_sigtimedwait", "de_thread")},
    {STATE_SLEEP, PATTERNS("do_nanosleep", "hrtimer_nanosleep", "*_sys_pause")},
    {STATE_IO, PATTERNS("io_schedule*", "vfs_*", "*pipe_read", "*pipe_write", "pipe_wait*", "fifo_open",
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
    {STATE_MEMORY, PATTERNS("brk", "mmap*", "munmap", "mremap", "mprotect", "madvise", "mlock*",
        CALL_FAULT)},
    {STATE_SYNCHRONIZATION, PATTERNS("futex*", "wait*", "vfork", "clone*", "flock", "rt_sigsuspend",
        "rt_sigtimedwait", "sem*op", "msgrcv", "msgsnd", "mq_timed*")},
    {STATE_SLEEP, PATTERNS("*nanosleep*", "pause")},
    {STATE_IO, PATTERNS("*read*", "*write*", "recv*", "send*", "*poll*", "*select*", "*sync*", "*stat*",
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
    {STATE_MEMORY, PATTERNS("handle_userfault", "*migration_entry_wait*", "reclaim_throttle",
        "throttle_direct_reclaim", "do_swap_page")},
    {STATE_SYNCHRONIZATION, PATTERNS("futex_*", "kernel_clone", "_do_fork", "kernel_wait*",
        "*_sys_flock", "*lock_inode_wait", "do_lock_file_wait", "*_sys_rt_sigtimedwait",
        "do_mq_timed*")},
    {STATE_SLEEP, PATTERNS("*_nsleep*", "*nanosleep*")},
    {STATE_IO, PATTERNS("do_poll", "poll_schedule_timeout", "do_epoll_*", "wait_woken", "unix_*",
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
    {"io_uring worker", PATTERNS("io_wq_worker", "io_wqe_worker", "io_sq_thread")},
    {"vhost worker", PATTERNS("vhost_task_fn")},
};

/* With no other cause in sight, the thread waits for one of the kernel's own locks. */
static const char *const kernel_locks[] = {"rwsem_down_*", "down_read*", "down_write*",
    "*mutex_lock*", "percpu_rwsem_wait", "percpu_down_write", "wait_for_co*", "synchronize_*rcu*",
    "affine_move_task", NULL};
/* clang-format on */

static const char *function_at(const Stacks *stacks, guint32 node)
{
    return string_pool_get(stacks->strings, stacks_frame(stacks, node)->function);
}

static gboolean chain_has(const Evidence *evidence, const char *const *patterns)
{
    for (guint32 node = evidence->kernel_stack; node;
         node = stacks_node(evidence->stacks, node)->caller)
        if (patterns_match(patterns, function_at(evidence->stacks, node)))
            return TRUE;
    return FALSE;
}

/* The kernel function that called the scheduler, or "". */
static const char *find_sleeper(const Evidence *evidence)
{
    for (guint32 node = evidence->kernel_stack; node;
         node = stacks_node(evidence->stacks, node)->caller)
        if (!patterns_match(schedulers, function_at(evidence->stacks, node)))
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
        if (patterns_match(by_call[i].calls, evidence->call))
            return by_call[i].state;
    for (gsize i = 0; i < G_N_ELEMENTS(by_wait_channel); i++)
        if (chain_has(evidence, by_wait_channel[i].functions))
            return by_wait_channel[i].state;
    return chain_has(evidence, kernel_locks) ? STATE_SYNCHRONIZATION : STATE_BLOCKED;
}

/* The function that the program called in order to wait. */
typedef struct {
    const char *name; /* NULL if not known */
    const Frame *frame;
} Api;

/* The outermost lock or join near the top. In a static program, no module tells libc's frames. */
static Api find_known_api(const Evidence *evidence)
{
    enum { REACH = 6 };
    const Stacks *stacks = evidence->stacks;
    Api api = {0};
    guint32 node = evidence->stack;
    for (int i = 0; node && i < REACH; i++, node = stacks_node(stacks, node)->caller) {
        const Frame *frame = stacks_frame(stacks, node);
        if (frame->lock_kind || frame->api_kind == API_JOIN)
            api = (Api){runtimes_strip_prefixes(function_at(stacks, node)), frame};
    }
    return api;
}

static Api find_api(const Evidence *evidence)
{
    const Stacks *stacks = evidence->stacks;
    guint32 node = evidence->stack, outermost = 0;
    for (; node && stacks_frame(stacks, node)->origin == ORIGIN_RUNTIME;
         node = stacks_node(stacks, node)->caller)
        outermost = node;
    Api called = {function_at(stacks, outermost), stacks_frame(stacks, outermost)};
    gboolean is_public = outermost && node && stacks_frame(stacks, node)->origin != ORIGIN_NOTE &&
                         !(called.frame->traits & (TRAIT_UNNAMED | TRAIT_THREAD_ENTRY)) &&
                         called.frame->api_kind != API_SYSCALL;
    /* Another library's tail call can lead straight to one of libc's inner functions. */
    Api known = (!is_public || called.name[0] == '_') && is_futex_call(evidence)
                    ? find_known_api(evidence)
                    : (Api){0};
    return known.name || !is_public ? known : called;
}

static gboolean is_in_event_loop(const Evidence *evidence)
{
    const Stacks *stacks = evidence->stacks;
    guint32 loops = TRAIT_EVENT_LOOP | (stacks->has_toolkit ? TRAIT_GENERAL_LOOP : 0);
    gboolean passed_own_code = FALSE;
    for (guint32 node = evidence->stack; node; node = stacks_node(stacks, node)->caller) {
        const Frame *frame = stacks_frame(stacks, node);
        gboolean is_own = frame->origin == ORIGIN_OWN;
        if (frame->traits & TRAIT_DISPATCHER)
            return FALSE;
        /* The program's code inside a library's loop is a handler. A toolkit may be linked in. */
        if (frame->traits & loops)
            return is_own || !passed_own_code;
        passed_own_code |= is_own;
    }
    return FALSE;
}

static LockKind find_futex_kind(const Evidence *evidence, const Frame *api)
{
    enum { COMMAND_MASK = 0x7f, FUTEX_WAIT = 0, FUTEX_LOCK_PI = 6, FUTEX_LOCK_PI2 = 13 };
    if (!api)
        return LOCK_FUTEX;
    /* Before it returns, a wait for a condition takes the mutex again, with another command. */
    guint32 command = evidence->operation & COMMAND_MASK;
    if (api->api_kind == API_CONDITION_WAIT &&
        (command == FUTEX_WAIT || command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2))
        return LOCK_MUTEX;
    return api->lock_kind ? api->lock_kind : LOCK_LIBC;
}

static Reason find_in_call(const Evidence *evidence)
{
    Api api =
        *evidence->call && !g_str_equal(evidence->call, CALL_FAULT) ? find_api(evidence) : (Api){0};
    Reason reason = {.state = find_state(evidence),
                     .is_yield = g_str_equal(evidence->call, "sched_yield"),
                     .api = api.name ? api.name : evidence->call};
    if (!*reason.api && reason.state == STATE_MEMORY)
        reason.api = CALL_FAULT;
    else if (!*reason.api && chain_has(evidence, PATTERNS("*futex*")))
        reason.api = "futex";
    if (reason.state == STATE_SYNCHRONIZATION && is_futex_call(evidence)) {
        reason.is_join = api.frame && api.frame->api_kind == API_JOIN;
        reason.lock_kind = reason.is_join ? LOCK_NONE : find_futex_kind(evidence, api.frame);
    } else if (chain_has(evidence, PATTERNS("locks_lock_inode_wait", "fcntl_setlk")) ||
               g_str_equal(evidence->call, "flock")) {
        reason.lock_kind = LOCK_FILE;
    }

    gboolean polls = patterns_match(PATTERNS("*poll*", "*select*"), evidence->call);
    if ((polls || reason.lock_kind == LOCK_CONDITION) && is_in_event_loop(evidence)) {
        reason.state = STATE_UI;
        reason.lock_kind = LOCK_NONE;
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
        if (patterns_match(kernel_workers[i].functions, sleeper))
            return (Reason){.state = STATE_SYNCHRONIZATION, .api = kernel_workers[i].api};
    return find_in_call(evidence);
}
