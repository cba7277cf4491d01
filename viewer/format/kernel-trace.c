#include "kernel-trace.h"

/* clang-format off */
#define INT32(name) {name, FIELD_INT32}
#define INT64(name) {name, FIELD_INT64}
#define COMM(name) {name, FIELD_COMM}
#define STRING(name) {name, FIELD_STRING}
#define WAKE_FIELDS COMM("comm"), INT32("tid"), INT32("prio"), INT32("target_cpu")

const KernelEventClass kernel_event_classes[KERNEL_EVENTS] = {
    [KERNEL_SWITCH] = {"sched_switch", STREAM_SCHEDULER,
        {COMM("prev_comm"), INT32("prev_tid"), INT32("prev_prio"), INT32("prev_state"),
         COMM("next_comm"), INT32("next_tid"), INT32("next_prio")}},
    [KERNEL_WAKEUP] = {"sched_wakeup", STREAM_SCHEDULER, {WAKE_FIELDS}},
    [KERNEL_WAKEUP_NEW] = {"sched_wakeup_new", STREAM_SCHEDULER, {WAKE_FIELDS}},
    [KERNEL_FORK] = {"sched_process_fork", STREAM_SCHEDULER,
        {INT32("parent_tid"), INT32("parent_pid"), INT32("child_tid"), INT32("child_pid")}},
    [KERNEL_EXEC] = {"sched_process_exec", STREAM_SCHEDULER, {INT32("tid"), INT32("old_tid")}},
    [KERNEL_TASK] = {"lttng_statedump_process_state", STREAM_SCHEDULER,
        {INT32("tid"), INT32("pid"), COMM("name"), INT32("type"), COMM("process_name")}},
    [KERNEL_RESUME] = {"cvviz_resume", STREAM_SCHEDULER, {INT32("tid")}},
    [KERNEL_START] = {"cvviz_start", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_TRACER] = {"cvviz_tracer", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_END] = {"cvviz_end", STREAM_SESSION, {INT32("pid")}},
};
/* clang-format on */
