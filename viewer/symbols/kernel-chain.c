#include "kernel-chain.h"

#include <linux/perf_event.h>
#include <string.h>

enum { BPF_FRAMES = 4 };

void chain_resolve(Chain *chain, const SymbolTable *kernel, const guint64 *addresses, gsize count)
{
    chain->count = 0;
    for (gsize i = 0; i < count && addresses[i] != PERF_CONTEXT_USER && chain->count < CHAIN_MAX;
         i++) {
        const Symbol *symbol =
            addresses[i] < PERF_CONTEXT_MAX ? symbol_table_find(kernel, addresses[i] - 1) : NULL;
        if (symbol)
            chain->names[chain->count++] = symbol->name;
        /* An eBPF program has no symbol here, and would get that of whatever lies below it. */
        if (symbol && i < BPF_FRAMES && g_str_has_prefix(symbol->name, "bpf_trace_run"))
            chain->count = 0;
    }
}

const char *chain_system_call(const Chain *chain)
{
    static const char *const prefixes[] = {"__x64_sys_", "__arm64_sys_", "__se_sys_",
                                           "__do_sys_",  "ksys_",        "__sys_"};
    /* A tail call often takes the entry point off the chain, and leaves one of these. */
    static const char *const workers[][2] = {
        {"do_futex", "futex"},
        {"ksys_mmap_pgoff", "mmap"},
        {"vfs_read", "read"},
        {"vfs_write", "write"},
        {"do_readv", "readv"},
        {"do_writev", "writev"},
        {"do_fsync", "fsync"},
        {"do_epoll_wait", "epoll_wait"},
        {"kernel_wait4", "wait4"},
        {"do_sys_openat2", "openat"},
        {"do_sched_yield", "sched_yield"},
        /* A timed wait goes on in these after a stop, with its arguments as they were. */
        {"futex_wait_restart", "futex"},
        {"do_restart_poll", "poll"},
        {"hrtimer_nanosleep_restart", "clock_nanosleep"},
    };
    for (int i = chain->count; i-- > 0;) {
        if (i > 0 && g_str_has_suffix(chain->names[i], "_restart_syscall") &&
            strstr(chain->names[i - 1], "restart"))
            continue;
        for (gsize j = 0; j < G_N_ELEMENTS(workers); j++)
            if (strcmp(chain->names[i], workers[j][0]) == 0)
                return workers[j][1];
        for (gsize j = 0; j < G_N_ELEMENTS(prefixes); j++)
            if (strncmp(chain->names[i], prefixes[j], strlen(prefixes[j])) == 0)
                return chain->names[i] + strlen(prefixes[j]);
    }
    return "";
}

gboolean chain_is_paging(const Chain *chain)
{
    static const char *const pagers[] = {"asm_exc_page_fault", "do_page_fault", "handle_mm_fault",
                                         "shrink_node", NULL};
    for (int i = 0; i < chain->count; i++)
        if (g_strv_contains(pagers, chain->names[i]))
            return TRUE;
    return FALSE;
}

gboolean chain_is_interrupt(const Chain *chain)
{
    static const char *const parts[] = {"sysvec_",  "common_interrupt", "softirq",
                                        "irq_exit", "fred_extint",      "evtchn"};
    for (int i = 0; i < chain->count; i++)
        for (gsize j = 0; j < G_N_ELEMENTS(parts); j++)
            if (strstr(chain->names[i], parts[j]))
                return TRUE;
    return chain->count == 0;
}

WakeSource chain_wake_source(const Chain *chain)
{
    static const char *const timers[] = {"hrtimer_wakeup", "__hrtimer_run_queues", "call_timer_fn",
                                         "process_timeout", NULL};
    static const char *const interrupts[] = {"__irq_exit_rcu",   "irq_exit_rcu",  "irq_exit",
                                             "handle_irq_event", "run_ksoftirqd", NULL};
    gboolean is_loopback = FALSE;
    for (int i = 0; i < chain->count; i++) {
        if (g_strv_contains(timers, chain->names[i]))
            return WAKE_BY_TIMER;
        if (g_strv_contains(interrupts, chain->names[i]))
            break;
        /* A packet to this machine is delivered in a soft interrupt that its sender runs. */
        is_loopback |= strcmp(chain->names[i], "process_backlog") == 0;
        if (is_loopback && strcmp(chain->names[i], "__local_bh_enable_ip") == 0)
            return WAKE_BY_THREAD;
    }
    return chain->count ? WAKE_BY_DEVICE : WAKE_BY_INTERRUPT;
}
