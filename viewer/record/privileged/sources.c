#include "sources.h"

#include <sys/syscall.h>
#include <time.h>

#define TRACEPOINT .type = PERF_TYPE_TRACEPOINT, .sample_period = 1
#define RAW_TRACEPOINT TRACEPOINT, .sample_type = PERF_SAMPLE_RAW
#define DUMMY .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY
#define CLOCK .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK
#define BPF_OUTPUT                                                                                 \
    .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_BPF_OUTPUT, .sample_period = 1,            \
    .sample_type = PERF_SAMPLE_RAW
#define MAPPINGS .mmap = 1, .mmap2 = 1, .build_id = 1
#define OWN_SWITCHES .inherit = 1, .context_switch = 1, MAPPINGS
#define USER_STACK (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
enum { READ_LOST = 1 << 4 };

#define QUOTE(number) #number
#define IS_CALL(number) "id == " QUOTE(number)
#ifndef SYS_dup2
#define SYS_dup2 SYS_dup3
#endif

enum {
    FULL = 1 << SCOPE_FULL,
    MACHINE = 1 << SCOPE_MACHINE,
    PROCESS = 1 << SCOPE_PROCESS,
    ROOT = FULL | MACHINE,
    BPF_SHIFT = SCOPE_PROCESS + 1,
    BPF_FULL = FULL << BPF_SHIFT,
    BPF = ROOT << BPF_SHIFT
};

/*
 * In common_flags, 8 is a hard interrupt and 16 a soft one. The interrupted task is not the waker.
 */
/* clang-format off */
const Source sources[SOURCES] = {
    [SOURCE_SWITCH] = {"sched/sched_switch", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}},
    [SOURCE_WAKEUP] = {"sched/sched_wakeup", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}},
    [SOURCE_WAKEUP_NEW] = {"sched/sched_wakeup_new", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}},
    [SOURCE_EXEC] = {"sched/sched_process_exec", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}},
    [SOURCE_TASKS] = {"tasks", ROOT | BPF, BUFFER_STATE, {DUMMY, .task = 1, .comm = 1}},
    /* A switch can go missing with no loss reported. This still says when a thread got its core. */
    [SOURCE_RESUME] = {"context switches", FULL, BUFFER_STATE, {DUMMY, OWN_SWITCHES, .comm = 1}},
    [SOURCE_WAKING] = {"sched/sched_waking", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}, "!(common_flags & 24)"},
    /* The chain tells a timer from a device, and is not stored. */
    [SOURCE_INTERRUPT_WAKING] = {"sched/sched_waking", ROOT, BUFFER_STATE,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 32},
        "common_flags & 24"},
    [SOURCE_BIO_QUEUE] = {"block/block_bio_queue", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}, NULL, true},
    [SOURCE_REQUEST_ISSUE] = {"block/block_rq_issue", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}, NULL, true},
    [SOURCE_REQUEST_COMPLETE] = {"block/block_rq_complete", ROOT, BUFFER_STATE, {RAW_TRACEPOINT}, NULL, true},
    [SOURCE_CLOSE] = {"raw_syscalls/sys_enter", FULL, BUFFER_STATE, {RAW_TRACEPOINT, .inherit = 1},
        IS_CALL(SYS_close) " || " IS_CALL(SYS_close_range) " || "
        IS_CALL(SYS_dup2) " || " IS_CALL(SYS_dup3), true},
    [SOURCE_OWN_SWITCH] = {"context switches", PROCESS, BUFFER_STATE,
        {DUMMY, OWN_SWITCHES, .task = 1, .comm = 1}},
    /* Why a thread waits, and for what, is kept when the copy of its stack is lost. */
    [SOURCE_WAIT_CALL] = {"sched/sched_switch", FULL, BUFFER_STATE,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER, .inherit = 1}},
    /* For one program, it is off until one of its processes has lost the event above. */
    [SOURCE_WAIT_CHAIN] = {"sched/sched_switch", ROOT, BUFFER_STATE,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_CALLCHAIN}, "prev_pid != 0"},

    [SOURCE_WAIT_STACK] = {"sched/sched_switch", FULL, BUFFER_STACK,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_CALLCHAIN | USER_STACK,
         .exclude_callchain_kernel = 1, .inherit = 1}},
    [SOURCE_WAKER_STACK] = {"sched/sched_waking", FULL, BUFFER_STACK,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | USER_STACK,
         .exclude_callchain_kernel = 1, .inherit = 1},
        "!(common_flags & 8)"},
    /* The system call that queues a transfer has the descriptor of its file. */
    [SOURCE_BIO_CALL] = {"block/block_bio_queue", FULL, BUFFER_STACK,
        {TRACEPOINT, .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER,
         .inherit = 1}, NULL, true},
    [SOURCE_CLOCK] = {"cpu-clock", FULL | PROCESS, BUFFER_STACK,
        {CLOCK, .sample_type = PERF_SAMPLE_CALLCHAIN | USER_STACK, .inherit = 1}},

    /* Each is on a CPU and not on a thread, so a thread costs nothing to start or to attach to. */
    [SOURCE_MAPPINGS] = {"mappings", BPF_FULL, BUFFER_STATE, {DUMMY, MAPPINGS, .comm = 1}},
    [SOURCE_BPF_STATES] = {"bpf-output", BPF, BUFFER_STATE, {BPF_OUTPUT}},
    [SOURCE_BPF_STACKS] = {"bpf-output", BPF, BUFFER_STACK, {BPF_OUTPUT}},
    [SOURCE_BPF_CLOCK] = {"cpu-clock", BPF_FULL, BUFFER_STACK, {CLOCK}},

    [SOURCE_BUFFER] = {"dummy", 0, BUFFER_STATE, {DUMMY}},
};
/* clang-format on */

bool source_is_wanted(const Source *source, const EventPlan *plan)
{
    if ((source == &sources[SOURCE_CLOCK] || source == &sources[SOURCE_BPF_CLOCK]) &&
        plan->frequency == 0)
        return false;
    bool needs_registers =
        source->buffer == BUFFER_STACK || (source->attributes.sample_type & PERF_SAMPLE_CALLCHAIN &&
                                           source != &sources[SOURCE_INTERRUPT_WAKING]);
    return plan->scope <= SCOPE_PROCESS &&
           (source->scopes & 1U << (plan->scope + (plan->uses_bpf ? BPF_SHIFT : 0))) &&
           (!needs_registers || plan->registers != 0);
}

/* A copy ends with its stack, but takes its full room in the buffer, which must last a while. */
static uint32_t choose_sample_stack(const EventPlan *plan)
{
    enum { BUFFERS_A_SECOND = 2 };
    uint64_t room = plan->buffer_size[BUFFER_STACK] * BUFFERS_A_SECOND / plan->frequency;
    uint32_t size = room < plan->deepest_stack ? (uint32_t)room & ~7U : plan->deepest_stack;
    return size > plan->stack_size ? size : plan->stack_size;
}

struct perf_event_attr source_attributes(const Source *source, uint64_t tracepoint_id,
                                         const EventPlan *plan)
{
    struct perf_event_attr attributes = source->attributes;
    attributes.size = sizeof attributes;
    if (attributes.type == PERF_TYPE_TRACEPOINT)
        attributes.config = tracepoint_id;
    attributes.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (source == &sources[SOURCE_CLOCK] || source == &sources[SOURCE_BPF_CLOCK])
        attributes.sample_period = 1000000000 / plan->frequency;
    if (plan->uses_bpf)
        attributes.read_format = READ_LOST;
    if (attributes.sample_type & PERF_SAMPLE_REGS_USER)
        attributes.sample_regs_user = plan->registers;
    if (attributes.sample_type & PERF_SAMPLE_STACK_USER)
        attributes.sample_stack_user =
            source == &sources[SOURCE_CLOCK] ? choose_sample_stack(plan) : plan->stack_size;
    if (plan->scope == SCOPE_PROCESS)
        attributes.exclude_kernel = attributes.exclude_hv = attributes.exclude_callchain_kernel = 1;
    /* The kernel follows frame pointers past the stack's copy, and onto other stacks. */
    attributes.exclude_callchain_user = !(attributes.sample_type & PERF_SAMPLE_STACK_USER);
    attributes.sample_id_all = 1;
    attributes.disabled = 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return attributes;
}
