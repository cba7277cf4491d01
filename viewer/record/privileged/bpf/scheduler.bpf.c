/*
 * record/privileged/bpf: the eBPF programs of the capture level "full", and the code that loads
 * them (loader.c).
 *
 * They run at the scheduler's tracepoints and at a clock on each CPU, and write the records of
 * records.h into buffers (output.h). A wait's system call and its stack are part of its switch.
 * stack-walk.h unwinds, so a stack is copied only while its rules are still being learnt.
 *
 * - User memory is read only in a member: a process that the helper has named, or a descendant
 *   that has run no program with other rights. The recorder has no access to that list.
 * - The programs stay loaded only while the recorder holds their descriptors. Nothing is pinned.
 */
#include "calls.h"
#include "membership.h"
#include "stack-walk.h"

/* The kernel offers its tracing helpers only under a licence that goes with the GPL. */
const char licence[] SEC("license") = "Dual MIT/GPL";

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

MAP(transfers, BPF_MAP_TYPE_PERCPU_ARRAY, 1, Transfer);
MAP(packets, BPF_MAP_TYPE_PERCPU_ARRAY, 1, LocalPacket);

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define ARGUMENT(Type, index) ((Type)context[index])

INLINE void copy_name(char *name, const struct task_struct *task)
{
    ((__u64 *)name)[0] = ((const __u64 *)task->comm)[0];
    ((__u64 *)name)[1] = ((const __u64 *)task->comm)[1];
}

INLINE void describe_task(TracedTask *record, SourceId source, const struct task_struct *task,
                          __s32 other_pid)
{
    record->head = (TracedHead){.source = source};
    copy_name(record->comm, task);
    record->pid = task->pid;
    record->other_pid = other_pid;
    record->prio = task->prio;
    record->target_cpu = (__s32)task->thread_info.cpu;
}

/*
 * Adds the user stack to the record in `scratch`, whose TracedStack is at `start`, and sends it. A
 * large one follows by itself, in the buffer that may overflow without harm to the states.
 */
INLINE void send_with_stack(void *context, Scratch *scratch, const struct task_struct *task,
                            const Registers *registers, __u64 start)
{
    TracedHead *head = (TracedHead *)scratch->record;
    __u64 kernel_end = scratch->end;
    if (has_user_stack(task, registers))
        walk_stack(scratch, task, registers);
    if (scratch->stack.ending != WALK_MISSED &&
        scratch->end - kernel_end <= (__u64)MOST_INLINE_FRAMES * WORD) {
        end_stack(scratch, start);
        send_state(context, scratch, task, scratch->end);
        return;
    }
    head->flags |= HAS_COMPANION;
    *(TracedStack *)record_at(scratch, start) =
        (TracedStack){.kernel_count = scratch->stack.kernel_count};
    send_state(context, scratch, task, kernel_end);
    if (scratch->stack.ending == WALK_MISSED) {
        add_copy(scratch, task, registers, settings.wait_copy);
        head->flags |= HAS_COPY;
    }
    end_stack(scratch, start);
    head->source = head->source == SOURCE_SWITCH ? SOURCE_WAIT_STACK : SOURCE_WAKER_STACK;
    send(context, &stack_buffers, head, scratch->end);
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
    scratch->occupant = (__u64)next;
    record->prev_prio = (__s16)prev->prio;
    record->next_prio = (__s16)next->prio;
    record->prev_state = report_state(ARGUMENT(bool, 0), ARGUMENT(unsigned, 3), prev);
    Membership membership = prev->exit_state ? MEMBERSHIP_NONE : membership_of(prev);
    if (membership == MEMBERSHIP_NONE) {
        send_state(context, scratch, prev, sizeof *record);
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
        send_state(context, scratch, prev, scratch->end);
        return 0;
    }
    record->head.flags |= IS_MEMBER;
    read_awaited(scratch, call, registers);
    if (record->prev_state != 0 && record->prev_state != STATE_PREEMPTED)
        add_file(context, prev, call, FOR_SWITCH, &scratch->time);
    send_with_stack(context, scratch, prev, registers, start);
    return 0;
}

/* Some kernels leave a switch out. This says when a member got its core, from Linux 6.16 on. */
SEC("raw_tp/sched_exit_tp")
int cvviz_resume(void *context)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    Scratch *scratch = get_entry(&scratches, task->thread_info.cpu);
    if (!scratch || scratch->occupant == (__u64)task || membership_of(task) != MEMBERSHIP_FULL)
        return 0;
    scratch->occupant = (__u64)task;
    TracedHead record = {.source = SOURCE_RESUME};
    send(context, &state_buffers, &record, sizeof record);
    return 0;
}

typedef enum { BY_TASK, BY_INTERRUPT, BY_EITHER } Waker;

/*
 * eBPF cannot read the kernel's count of nested interrupts everywhere. But an interrupt of kernel
 * code runs on a stack of its own, and one of user code leaves the task in no system call.
 */
INLINE Waker find_waker(void *context, Scratch *scratch, const struct task_struct *task,
                        const Registers *registers)
{
    enum { SOFT_INTERRUPT_THREAD = 0x71726974666f736b }; /* "ksoftirq" */
    /* What has been in a map is a number to the verifier. */
    volatile __u64 *addresses = scratch->window;
    addresses[0] = (__u64)context;
    addresses[1] = (__u64)task->stack;
    addresses[2] = (__u64)registers;
    if (addresses[0] < addresses[1] || addresses[0] >= addresses[2]) {
        const LocalPacket *local = get_entry(&packets, 0);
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
    const Registers *registers = registers_of(task);
    Waker waker = find_waker(context, scratch, task, registers);
    TracedTask *record = (TracedTask *)scratch->record;
    describe_task(record, waker == BY_TASK ? SOURCE_WAKING : SOURCE_INTERRUPT_WAKING,
                  ARGUMENT(struct task_struct *, 0), task->pid);
    if (waker == BY_TASK && membership_of(task) != MEMBERSHIP_FULL) {
        send_state(context, scratch, task, sizeof *record);
        return 0;
    }
    scratch->end = sizeof *record;
    __u64 start = begin_stack(scratch);
    if (waker == BY_TASK) {
        record->head.flags = HAS_STACK | IS_MEMBER;
        send_with_stack(context, scratch, task, registers, start);
        return 0;
    }
    record->head.flags = HAS_STACK | (waker == BY_EITHER ? MAY_BE_TASK : 0);
    add_kernel_chain(context, scratch);
    end_stack(scratch, start);
    send_state(context, scratch, task, scratch->end);
    return 0;
}

INLINE int send_wakeup(__u64 *context, SourceId source)
{
    Scratch *scratch = get_scratch();
    if (!scratch)
        return 0;
    const struct task_struct *task = bpf_get_current_task_btf();
    describe_task((TracedTask *)scratch->record, source, ARGUMENT(struct task_struct *, 0),
                  task->pid);
    send_state(context, scratch, task, sizeof(TracedTask));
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
    describe_task(record, SOURCE_CLOCK, task, 0);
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
    describe_task(&record, SOURCE_EXEC, task, ARGUMENT(int, 1));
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
    Transfer *record = get_entry(&transfers, 0);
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
    __u64 time = bpf_ktime_get_ns();
    add_file(context, task, &record->call, FOR_TRANSFER, &time);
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
    LocalPacket *local = get_entry(&packets, 0);
    if (!local)
        return 0;
    long number = find_system_call(task, registers_of(task));
    bool is_sending = number == __NR_write || number == __NR_writev || number == __NR_sendto ||
                      number == __NR_sendmsg;
    local->packet = is_sending ? context[0] : 0;
    local->sender = task->pid;
    return 0;
}

SEC("raw_tp/netif_receive_skb")
int cvviz_receive(const __u64 *context)
{
    LocalPacket *local = get_entry(&packets, 0);
    if (!local)
        return 0;
    local->is_receiving =
        local->packet == context[0] && local->sender == (__u32)bpf_get_current_pid_tgid();
    local->packet = 0;
    return 0;
}

INLINE int end_receiving(void)
{
    LocalPacket *local = get_entry(&packets, 0);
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
