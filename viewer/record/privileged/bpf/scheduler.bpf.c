/*
 * record/privileged/bpf: the eBPF programs of the capture level "full", and the code that loads
 * them (loader.c).
 *
 * They run at the scheduler's tracepoints and at a clock on each CPU, and write the records of
 * records.h into the perf buffers. A wait's system call and its stack are part of its switch.
 * stack-walk.h unwinds, so a stack is copied only while its rules are still being learnt.
 *
 * - User memory is read only in a member: a process that the helper has named, or a descendant
 *   that has run no program with other rights. The recorder has no access to that list.
 * - The programs stay loaded only while the recorder holds their descriptors. Nothing is pinned.
 */
#include <asm/errno.h>
#include <asm/unistd.h>
#include <linux/futex.h>

#include "stack-walk.h"

#include <bpf/bpf_core_read.h>

#include "viewer/format/futex-words.h"
#include "viewer/record/privileged/source-ids.h"

/* The kernel offers its tracing helpers only under a licence that goes with the GPL. */
const char licence[] SEC("license") = "Dual MIT/GPL";

const volatile TracerSettings settings SEC(".rodata.settings");

/* A packet that a task has sent to this machine, which that task's CPU is about to receive. */
typedef struct {
    __u64 packet, sender, is_receiving;
} LocalPacket;

typedef struct {
    TracedBlock block;
    TracedCall call;
    TracedStack stack;
    __u64 chain[MOST_KERNEL_FRAMES];
} Transfer;

#define MAP(name, kind, entries, Value)                                                            \
    struct {                                                                                       \
        __uint(type, kind);                                                                        \
        __uint(max_entries, entries);                                                              \
        __type(key, __u32);                                                                        \
        __type(value, Value);                                                                      \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

#define BUFFERS(name)                                                                              \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);                                               \
        __uint(map_flags, BPF_F_PRESERVE_ELEMS);                                                   \
        __uint(key_size, sizeof(__u32));                                                           \
        __uint(value_size, sizeof(__u32));                                                         \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, MOST_PIDS / PIDS_AN_ENTRY);
    __type(key, __u32);
    __type(value, __u64);
} members SEC(".maps");

MAP(scratches, BPF_MAP_TYPE_ARRAY, 1, Scratch); /* by CPU; too large for a per-CPU map */
MAP(transfers, BPF_MAP_TYPE_PERCPU_ARRAY, 1, Transfer);
MAP(packets, BPF_MAP_TYPE_PERCPU_ARRAY, 1, LocalPacket);
BUFFERS(state_buffers);
BUFFERS(stack_buffers);

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define ARGUMENT(Type, index) ((Type)context[index])

INLINE void *get_own(void *map)
{
    __u32 first = 0;
    return bpf_map_lookup_elem(map, &first);
}

INLINE Scratch *get_scratch(void)
{
    __u32 cpu = bpf_get_smp_processor_id();
    Scratch *scratch = bpf_map_lookup_elem(&scratches, &cpu);
    if (scratch)
        scratch->window_size = 0;
    return scratch;
}

INLINE const Registers *registers_of(struct task_struct *task)
{
    return (const Registers *)bpf_task_pt_regs(task);
}

/* The process's id in the helper's PID namespace, or 0 if it has none there. */
__attribute__((noinline)) int find_inner_pid(__u64 address)
{
    struct pid *pid = (struct pid *)address;
    unsigned deepest = BPF_CORE_READ(pid, level);
    for (unsigned level = 1; level <= MOST_PID_LEVELS && level <= deepest; level++) {
        struct upid *inner =
            (void *)((char *)pid->numbers + (__u64)level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(inner, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(inner, nr);
    }
    return 0;
}

INLINE __u8 *find_membership(const struct task_struct *task)
{
    __u32 pid = settings.pid_namespace
                    ? find_inner_pid((__u64)BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]))
                    : task->tgid;
    __u32 index = pid / PIDS_AN_ENTRY;
    __u8 *entry = pid ? bpf_map_lookup_elem(&members, &index) : NULL;
    return entry ? entry + pid % PIDS_AN_ENTRY : NULL;
}

INLINE Membership membership_of(const struct task_struct *task)
{
    if (settings.is_for_machine)
        return task->pid ? MEMBERSHIP_RESTRICTED : MEMBERSHIP_NONE;
    const __u8 *membership = find_membership(task);
    return membership && *membership != MEMBERSHIP_LAUNCHER ? *membership : MEMBERSHIP_NONE;
}

/* perf puts the size in front by itself. */
INLINE void send(void *context, void *buffers, TracedHead *head, __u64 size)
{
    size -= sizeof head->size;
    barrier_var(size);
    if (size < RECORD_ROOM)
        bpf_perf_event_output(context, buffers, BPF_F_CURRENT_CPU, &head->source, size);
}

INLINE void copy_name(char *name, const struct task_struct *task)
{
    ((__u64 *)name)[0] = ((const __u64 *)task->comm)[0];
    ((__u64 *)name)[1] = ((const __u64 *)task->comm)[1];
}

INLINE void describe_task(TracedTask *record, SourceId source, const struct task_struct *task)
{
    record->head = (TracedHead){.source = source};
    copy_name(record->comm, task);
    record->pid = task->pid;
    record->other_pid = (__s32)bpf_get_current_pid_tgid();
    record->prio = task->prio;
    record->target_cpu = (__s32)task->thread_info.cpu;
}

/*
 * Adds the user stack to the record in `scratch`, whose TracedStack is at `start`, and sends it. A
 * large one follows by itself, in the buffer that may overflow without harm to the states.
 */
INLINE void send_with_stack(void *context, Scratch *scratch, __u64 start, SourceId companion)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const Registers *registers = registers_of(task);
    TracedHead *head = (TracedHead *)scratch->record;
    __u64 kernel_end = scratch->end;
    if (has_user_stack(task, registers))
        walk_stack(scratch, task, registers);
    if (scratch->stack.ending != WALK_MISSED &&
        scratch->end - kernel_end <= (__u64)MOST_INLINE_FRAMES * WORD) {
        end_stack(scratch, start);
        send(context, &state_buffers, head, scratch->end);
        return;
    }
    head->flags |= HAS_COMPANION;
    *(TracedStack *)record_at(scratch, start) =
        (TracedStack){.kernel_count = scratch->stack.kernel_count};
    send(context, &state_buffers, head, kernel_end);
    if (scratch->stack.ending == WALK_MISSED) {
        add_copy(scratch, task, registers, settings.wait_copy);
        head->flags |= HAS_COPY;
    }
    end_stack(scratch, start);
    head->source = companion;
    send(context, &stack_buffers, head, scratch->end);
}

/* On the way out of a system call, as in a stop or the freezer, the result is already set. */
INLINE long find_system_call(const struct task_struct *task, const Registers *registers)
{
    return (task->flags & PF_KTHREAD) || registers->cs != USER_CODE_SEGMENT || !registers->ip ||
                   (long)registers->ax != -ENOSYS
               ? -1
               : (long)registers->orig_ax;
}

/* A sleep in one of these that a signal could end has one reason, so it needs no chain. */
INLINE bool call_tells_reason(long number)
{
    switch (number) {
    case __NR_futex:
    case __NR_read:
    case __NR_readv:
    case __NR_write:
    case __NR_writev:
    case __NR_recvfrom:
    case __NR_recvmsg:
    case __NR_sendto:
    case __NR_sendmsg:
    case __NR_accept:
    case __NR_accept4:
    case __NR_poll:
    case __NR_ppoll:
    case __NR_select:
    case __NR_pselect6:
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_wait4:
        return true;
    default:
        return false;
    }
}

/* As in system-call.c: a pointer on the stack leads to a record that has the condition. */
static long find_condition_words(__u32 index, Scratch **shared)
{
    Scratch *scratch = *shared;
    TracedCall *call = (TracedCall *)(scratch->record + sizeof(TracedSwitch));
    __u64 slot = (scratch->window[index % (WINDOW / WORD)] - scratch->window_base) / WORD + 1;
    if (slot >= WINDOW / WORD)
        return 0;
    __u64 offset = (call->arguments[0] & ~(__u64)7) - scratch->window[slot];
    if (offset == CONDITION_WORDS_OLD || offset == CONDITION_WORDS_NEW)
        call->condition_words = offset;
    return call->condition_words != 0;
}

INLINE void read_arguments(TracedCall *call, const Registers *registers)
{
    call->arguments[0] = registers->di;
    call->arguments[1] = registers->si;
    call->arguments[2] = registers->dx;
    call->arguments[3] = registers->r10;
    call->arguments[4] = registers->r8;
}

INLINE void read_awaited(Scratch *scratch, TracedCall *call, const Registers *registers)
{
    read_arguments(call, registers);
    if (call->number == __NR_poll || call->number == __NR_ppoll)
        bpf_probe_read_user(call->first_entry, WORD, (void *)call->arguments[0]);
    else if (call->number == __NR_futex_waitv)
        bpf_probe_read_user(call->first_entry, sizeof call->first_entry,
                            (void *)call->arguments[0]);
    else if (call->number == __NR_futex &&
             (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
             !bpf_probe_read_user(scratch->window, WINDOW, (void *)registers->sp)) {
        scratch->window_base = registers->sp;
        scratch->window_size = registers->sp % WORD ? 0 : WINDOW;
        bpf_loop(WINDOW / WORD, find_condition_words, &scratch, 0);
    }
}

/* As the tracepoint's own field has it: the highest of the bits that /proc reports. */
INLINE __s32 report_state(bool is_preempted, unsigned state, const struct task_struct *task)
{
    if (is_preempted)
        return STATE_PREEMPTED;
    if ((state & STATE_IDLE) == STATE_IDLE)
        return STATE_IDLE_REPORTED;
    if (state & STATES_HIDDEN)
        return STATE_UNINTERRUPTIBLE;
    state = (state | task->exit_state) & STATES_REPORTED;
    state |= state >> 1;
    state |= state >> 2;
    state |= state >> 4;
    return (__s32)(state ^ state >> 1);
}

SEC("tp_btf/sched_switch")
int cvviz_switch(__u64 *context)
{
    struct task_struct *prev = ARGUMENT(struct task_struct *, 1),
                       *next = ARGUMENT(struct task_struct *, 2);
    Scratch *scratch = get_scratch();
    if (!scratch)
        return 0;
    TracedSwitch *record = (TracedSwitch *)scratch->record;
    record->head = (TracedHead){.source = SOURCE_SWITCH};
    copy_name(record->prev_comm, prev);
    copy_name(record->next_comm, next);
    record->prev_pid = prev->pid;
    record->next_pid = next->pid;
    record->prev_prio = (__s16)prev->prio;
    record->next_prio = (__s16)next->prio;
    record->prev_state = report_state(ARGUMENT(bool, 0), ARGUMENT(unsigned, 3), prev);
    Membership membership = prev->exit_state ? MEMBERSHIP_NONE : membership_of(prev);
    if (membership == MEMBERSHIP_NONE) {
        send(context, &state_buffers, &record->head, sizeof *record);
        return 0;
    }

    const Registers *registers = registers_of(prev);
    TracedCall *call = (TracedCall *)(record + 1);
    *call = (TracedCall){.number = (__s32)find_system_call(prev, registers)};
    record->head.flags = HAS_CALL | HAS_STACK;
    scratch->end = sizeof *record + sizeof *call;
    __u64 start = begin_stack(scratch);
    if (record->prev_state != 0 && record->prev_state != STATE_PREEMPTED &&
        (record->prev_state != STATE_INTERRUPTIBLE || !call_tells_reason(call->number)))
        add_kernel_chain(context, scratch);
    if (membership != MEMBERSHIP_FULL) {
        end_stack(scratch, start);
        send(context, &state_buffers, &record->head, scratch->end);
        return 0;
    }
    record->head.flags |= IS_MEMBER;
    read_awaited(scratch, call, registers);
    send_with_stack(context, scratch, start, SOURCE_WAIT_STACK);
    return 0;
}

typedef enum { BY_TASK, BY_INTERRUPT, BY_EITHER } Waker;

/*
 * eBPF cannot read the kernel's count of nested interrupts everywhere. But an interrupt of kernel
 * code runs on a stack of its own, and one of user code leaves the task in no system call.
 */
INLINE Waker find_waker(void *context, Scratch *scratch, struct task_struct *task)
{
    enum { SOFT_INTERRUPT_THREAD = 0x71726974666f736b }; /* "ksoftirq" */
    const Registers *registers = registers_of(task);
    /* What has been in a map is a number to the verifier. */
    volatile __u64 *addresses = scratch->window;
    addresses[0] = (__u64)context;
    addresses[1] = (__u64)BPF_CORE_READ(task, stack);
    addresses[2] = (__u64)registers;
    if (addresses[0] < addresses[1] || addresses[0] >= addresses[2]) {
        const LocalPacket *local = get_own(&packets);
        return local && local->is_receiving ? BY_TASK : BY_INTERRUPT;
    }
    if (task->pid == 0)
        return BY_INTERRUPT;
    if (task->flags & PF_KTHREAD)
        return *(const __u64 *)task->comm == SOFT_INTERRUPT_THREAD ? BY_INTERRUPT : BY_TASK;
    return (long)registers->orig_ax >= 0 ? BY_TASK : BY_EITHER;
}

SEC("tp_btf/sched_waking")
int cvviz_waking(__u64 *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    Scratch *scratch = get_scratch();
    if (!scratch)
        return 0;
    Waker waker = find_waker(context, scratch, task);
    TracedTask *record = (TracedTask *)scratch->record;
    describe_task(record, waker == BY_TASK ? SOURCE_WAKING : SOURCE_INTERRUPT_WAKING,
                  ARGUMENT(struct task_struct *, 0));
    if (waker == BY_TASK && membership_of(task) != MEMBERSHIP_FULL) {
        send(context, &state_buffers, &record->head, sizeof *record);
        return 0;
    }
    scratch->end = sizeof *record;
    __u64 start = begin_stack(scratch);
    if (waker == BY_TASK) {
        record->head.flags = HAS_STACK | IS_MEMBER;
        send_with_stack(context, scratch, start, SOURCE_WAKER_STACK);
        return 0;
    }
    record->head.flags = HAS_STACK | (waker == BY_EITHER ? MAY_BE_TASK : 0);
    add_kernel_chain(context, scratch);
    end_stack(scratch, start);
    send(context, &state_buffers, &record->head, scratch->end);
    return 0;
}

INLINE int send_wakeup(__u64 *context, SourceId source)
{
    TracedTask record __attribute__((aligned(WORD)));
    describe_task(&record, source, ARGUMENT(struct task_struct *, 0));
    send(context, &state_buffers, &record.head, sizeof record);
    return 0;
}

SEC("tp_btf/sched_wakeup")
int cvviz_wakeup(__u64 *context)
{
    return send_wakeup(context, SOURCE_WAKEUP);
}

SEC("tp_btf/sched_wakeup_new")
int cvviz_wake_new(__u64 *context)
{
    return send_wakeup(context, SOURCE_WAKEUP_NEW);
}

SEC("perf_event")
int cvviz_sample(Registers *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const Registers *registers = registers_of(task);
    Scratch *scratch = get_scratch();
    if (!scratch || membership_of(task) != MEMBERSHIP_FULL || !has_user_stack(task, registers))
        return 0;
    TracedTask *record = (TracedTask *)scratch->record;
    describe_task(record, SOURCE_CLOCK, task);
    record->head.flags = HAS_STACK | IS_MEMBER;
    scratch->end = sizeof *record;
    __u64 start = begin_stack(scratch);
    if ((long)context->ip < 0) {
        record->head.flags |= IS_IN_KERNEL;
        add_kernel_chain(context, scratch);
    }
    walk_stack(scratch, task, registers);
    if (scratch->stack.ending == WALK_MISSED) {
        add_copy(scratch, task, registers, settings.sample_copy);
        record->head.flags |= HAS_COPY;
    }
    end_stack(scratch, start);
    send(context, &stack_buffers, &record->head, scratch->end);
    return 0;
}

/* Each new process is entered, so an id's earlier owner leaves nothing behind. */
SEC("tp_btf/sched_process_fork")
int cvviz_fork(__u64 *context)
{
    const struct task_struct *child = ARGUMENT(struct task_struct *, 1);
    __u8 *membership = child->pid == child->tgid ? find_membership(child) : NULL;
    const __u8 *inherited = find_membership(ARGUMENT(struct task_struct *, 0));
    if (membership)
        *membership = !inherited                          ? MEMBERSHIP_NONE
                      : *inherited == MEMBERSHIP_LAUNCHER ? MEMBERSHIP_PENDING
                                                          : *inherited;
    return 0;
}

/* Where the kernel would take a process's own perf events away, its memory is closed to us too. */
SEC("tp_btf/sched_process_exec")
int cvviz_exec(__u64 *context)
{
    const struct task_struct *task = ARGUMENT(struct task_struct *, 0);
    struct linux_binprm *program = ARGUMENT(struct linux_binprm *, 2);
    TracedTask record __attribute__((aligned(WORD)));
    describe_task(&record, SOURCE_EXEC, task);
    record.other_pid = ARGUMENT(int, 1);
    __u8 *membership = find_membership(task);
    if (membership && (*membership == MEMBERSHIP_FULL || *membership == MEMBERSHIP_PENDING)) {
        bool is_restricted = BPF_CORE_READ_BITFIELD_PROBED(program, secureexec) ||
                             (program->interp_flags & ENFORCE_NONDUMP);
        *membership = is_restricted ? MEMBERSHIP_RESTRICTED : MEMBERSHIP_FULL;
        record.head.flags = is_restricted ? IS_RESTRICTED : IS_MEMBER;
    }
    send(context, &state_buffers, &record.head, sizeof record);
    return 0;
}

SEC("tp_btf/sys_enter")
int cvviz_close(__u64 *context)
{
    __u64 id = ARGUMENT(__u64, 1);
    if ((id != __NR_close && id != __NR_close_range && id != __NR_dup2 && id != __NR_dup3) ||
        membership_of(bpf_get_current_task_btf()) != MEMBERSHIP_FULL)
        return 0;
    const Registers *registers = ARGUMENT(const Registers *, 0);
    TracedClose record = {
        {.source = SOURCE_CLOSE}, id, {registers->di, registers->si, registers->dx}};
    send(context, &state_buffers, &record.head, sizeof record);
    return 0;
}

/* Flushes and discards move no data. */
INLINE bool describe_block(TracedBlock *record, SourceId source, __u32 operation, unsigned bytes)
{
    operation &= OPERATION_MASK;
    *record = (TracedBlock){{.source = source}, .nr_sector = bytes >> SECTOR_BITS};
    record->rwbs[0] = operation == OPERATION_WRITE ? 'W' : 'R';
    return bytes > 0 && (operation == OPERATION_READ || operation == OPERATION_WRITE);
}

SEC("tp_btf/block_bio_queue")
int cvviz_bio(__u64 *context)
{
    const struct bio *bio = ARGUMENT(const struct bio *, 0);
    struct task_struct *task = bpf_get_current_task_btf();
    Transfer *record = get_own(&transfers);
    if (!record ||
        !describe_block(&record->block, SOURCE_BIO_QUEUE, bio->bi_opf, bio->bi_iter.bi_size))
        return 0;
    record->block.dev = bio->bi_bdev->bd_dev;
    record->block.sector = bio->bi_iter.bi_sector;
    long number = find_system_call(task, registers_of(task)), size = 0;
    if (number >= 0 && membership_of(task) == MEMBERSHIP_FULL)
        size = bpf_get_stack(context, record->chain, sizeof record->chain, 0);
    if (size <= 0 || size > (long)sizeof record->chain) {
        send(context, &state_buffers, &record->block.head, sizeof record->block);
        return 0;
    }
    record->block.head.flags = HAS_CALL | HAS_STACK | IS_MEMBER;
    record->call.number = (__s32)number;
    read_arguments(&record->call, registers_of(task));
    record->stack.kernel_count = (__u64)size / WORD;
    bpf_perf_event_output(context, &state_buffers, BPF_F_CURRENT_CPU, &record->block.head.source,
                          offsetof(Transfer, chain) - sizeof record->block.head.size + size);
    return 0;
}

INLINE int send_request(__u64 *context, SourceId source, unsigned bytes)
{
    const struct request *request = ARGUMENT(const struct request *, 0);
    TracedBlock record;
    if (!describe_block(&record, source, request->cmd_flags, bytes))
        return 0;
    record.dev = request->q->disk->major << MINOR_BITS | request->q->disk->first_minor;
    record.sector = request->__sector;
    send(context, &state_buffers, &record.head, sizeof record);
    return 0;
}

SEC("tp_btf/block_rq_issue")
int cvviz_issue(__u64 *context)
{
    return send_request(context, SOURCE_REQUEST_ISSUE,
                        ARGUMENT(const struct request *, 0)->__data_len);
}

SEC("tp_btf/block_rq_complete")
int cvviz_complete(__u64 *context)
{
    return send_request(context, SOURCE_REQUEST_COMPLETE, ARGUMENT(unsigned, 2));
}

/*
 * A packet to this machine is delivered in a soft interrupt that its sender runs, so the sender is
 * the waker. These tell so without a chain, and give it up whenever anything else comes between.
 */
SEC("raw_tp/netif_rx")
int cvviz_send(const __u64 *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    LocalPacket *local = get_own(&packets);
    if (!local)
        return 0;
    long number = find_system_call(task, registers_of(task));
    bool is_sending = number == __NR_write || number == __NR_writev || number == __NR_sendto ||
                      number == __NR_sendmsg;
    local->packet = is_sending ? context[0] : 0;
    local->sender = bpf_get_current_pid_tgid();
    return 0;
}

SEC("raw_tp/netif_receive_skb")
int cvviz_receive(const __u64 *context)
{
    LocalPacket *local = get_own(&packets);
    if (!local)
        return 0;
    local->is_receiving =
        local->packet == context[0] && local->sender == bpf_get_current_pid_tgid();
    local->packet = 0;
    return 0;
}

INLINE int end_receiving(void)
{
    LocalPacket *local = get_own(&packets);
    if (local)
        local->is_receiving = false;
    return 0;
}

SEC("raw_tp/napi_poll")
int cvviz_polled(void)
{
    return end_receiving();
}

SEC("raw_tp/hrtimer_expire_entry")
int cvviz_timer(void)
{
    return end_receiving();
}

SEC("raw_tp/irq_handler_entry")
int cvviz_interrupt(void)
{
    return end_receiving();
}
/* NOLINTEND(performance-no-int-to-ptr) */
