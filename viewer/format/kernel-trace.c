#include "kernel-trace.h"

/* clang-format off */
#define INT32(name) {name, FIELD_INT32, 0}
#define SHORT(name, size) {name, FIELD_INT32, size}
#define ID(name) SHORT(name, 3)
#define INT64(name) {name, FIELD_INT64, 0}
#define COMM(name) {name, FIELD_COMM, 0}
#define STRING(name) {name, FIELD_STRING, 0}
#define ADDRESS(name) {name, FIELD_ADDRESS, 0}
#define BLOCK_FIELDS INT32("dev"), INT64("sector"), INT32("nr_sector"), INT32("rwbs"), INT32("tid")
#define SEEN_FIELDS INT32("tid"), INT32("state"), INT32("cpu"), INT32("site")
#define LEAVE_FIELDS INT32("pid"), INT32("tid"), INT64("pid_ns"), ADDRESS("span_id")
#define MARKER_FIELDS LEAVE_FIELDS, STRING("guid"), STRING("provider"), STRING("series"), \
    INT32("category"), STRING("text"), STRING("format")
#define WAKE_FIELDS COMM("comm"), ID("tid"), SHORT("prio", 1), SHORT("target_cpu", 1)

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const KernelEventClass kernel_event_classes[KERNEL_EVENTS] = {
    [KERNEL_SWITCH] = {"sched_switch", STREAM_SCHEDULER,
        {COMM("prev_comm"), ID("prev_tid"), SHORT("prev_prio", 1), SHORT("prev_state", 2),
         COMM("next_comm"), ID("next_tid"), SHORT("next_prio", 1)}, TRUE},
    [KERNEL_WAKEUP] = {"sched_wakeup", STREAM_SCHEDULER, {WAKE_FIELDS}, TRUE},
    [KERNEL_WAKEUP_NEW] = {"sched_wakeup_new", STREAM_SCHEDULER, {WAKE_FIELDS}},
    [KERNEL_FORK] = {"sched_process_fork", STREAM_SCHEDULER,
        {INT32("parent_tid"), INT32("parent_pid"), INT32("child_tid"), INT32("child_pid")}},
    [KERNEL_EXEC] = {"sched_process_exec", STREAM_SCHEDULER, {INT32("tid"), INT32("old_tid")}},
    [KERNEL_LEADER_EXIT] = {"cvviz_leader_exit", STREAM_SCHEDULER, {INT32("tid")}},
    [KERNEL_TASK] = {"lttng_statedump_process_state", STREAM_SCHEDULER,
        {INT32("tid"), INT32("pid"), COMM("name"), INT32("type"), COMM("process_name")}},
    [KERNEL_RESUME] = {"cvviz_resume", STREAM_SCHEDULER, {INT32("tid")}},
    [KERNEL_START] = {"cvviz_start", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_TRACER] = {"cvviz_tracer", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_WINDOW] = {"cvviz_window", STREAM_SESSION, {INT64("begin"), INT64("markers_begin")}},
    [KERNEL_END] = {"cvviz_end", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_COUNTERS] = {"cvviz_counters", STREAM_SESSION,
        {INT64("interrupt_ns"), INT64("steal_ns"), INT64("throttled_ns"), INT64("busy_ns"),
         INT64("recorder_ns")}},
    [KERNEL_WAKING] = {"sched_waking", STREAM_SCHEDULER,
        {WAKE_FIELDS, ID("waker_tid"), SHORT("source", 1)}, TRUE},
    [KERNEL_BIO_QUEUE] = {"block_bio_queue", STREAM_SCHEDULER, {BLOCK_FIELDS}},
    [KERNEL_REQUEST_ISSUE] = {"block_rq_issue", STREAM_SCHEDULER, {BLOCK_FIELDS}},
    [KERNEL_REQUEST_COMPLETE] = {"block_rq_complete", STREAM_SCHEDULER, {BLOCK_FIELDS}},

    [KERNEL_WAIT] = {"cvviz_wait", STREAM_STACKS, {ID("tid"), ID("site")}, TRUE},
    [KERNEL_WAKER] = {"cvviz_waker", STREAM_STACKS,
        {ID("tid"), ID("waker_tid"), ID("stack")}, TRUE},
    [KERNEL_TRANSFER] = {"cvviz_transfer", STREAM_STACKS,
        {INT32("dev"), INT64("sector"), INT32("object")}},
    [KERNEL_SAMPLE] = {"cvviz_sample", STREAM_STACKS, {ID("tid"), ID("stack")}, TRUE},

    [KERNEL_MODULE] = {"cvviz_module", STREAM_SYMBOLS,
        {INT32("id"), STRING("path"), STRING("build_id")}},
    [KERNEL_LOCATION] = {"cvviz_location", STREAM_SYMBOLS,
        {INT32("id"), INT32("module"), ADDRESS("address")}},
    [KERNEL_SYMBOL] = {"cvviz_symbol", STREAM_SYMBOLS,
        {INT32("location"), STRING("function"), STRING("file"), INT32("line"), STRING("callee"),
         INT32("callee_module"), INT32("spins")}},
    [KERNEL_STACK] = {"cvviz_stack", STREAM_SYMBOLS,
        {INT32("id"), INT32("caller"), INT32("location")}},
    [KERNEL_OBJECT] = {"cvviz_object", STREAM_SYMBOLS,
        {INT32("id"), INT32("pid"), INT32("kind"), ADDRESS("address"), INT32("condition_words")}},
    [KERNEL_OBJECT_NAME] = {"cvviz_object_name", STREAM_SYMBOLS,
        {INT32("id"), STRING("name"), ADDRESS("offset")}},
    [KERNEL_SITE] = {"cvviz_site", STREAM_SYMBOLS,
        {INT32("id"), INT32("stack"), INT32("kernel_stack"), STRING("call"), INT32("object"),
         INT32("operation"), INT32("value"), INT32("has_timeout")}},
    [KERNEL_DEVICE] = {"cvviz_device", STREAM_SYMBOLS, {INT32("dev"), STRING("name")}},
    [KERNEL_OWNER] = {"cvviz_owner", STREAM_SESSION,
        {INT32("tid"), INT32("mutex_owner"), INT32("rwlock_writer")}},

    [KERNEL_MEMBER] = {"cvviz_member", STREAM_SESSION,
        {INT32("tid"), INT32("pid"), COMM("name"), COMM("process_name")}},
    [KERNEL_LOOK] = {"cvviz_look", STREAM_SESSION, {SEEN_FIELDS}},
    [KERNEL_ARRIVE] = {"cvviz_arrive", STREAM_SCHEDULER,
        {INT32("tid"), INT64("queued_ns"), INT32("site")}},
    [KERNEL_DEPART] = {"cvviz_depart", STREAM_SCHEDULER, {INT32("tid"), INT32("prev_state")}},
    [KERNEL_ESTIMATE] = {"cvviz_estimate", STREAM_SCHEDULER, {SEEN_FIELDS, INT32("pid")}},
    [KERNEL_BATCH] = {"cvviz_batch", STREAM_MARKERS,
        {INT32("pid"), INT32("tid"), ADDRESS("span_id"), {"words", FIELD_WORDS, 0}, INT32("skip"),
         INT64("pid_ns")}},
    [KERNEL_NAMESPACE] = {"cvviz_namespace", STREAM_SESSION, {INT64("pid_ns")}},
    [KERNEL_NESTED] = {"cvviz_nested", STREAM_SESSION,
        {INT32("tid"), INT32("pid"), INT64("pid_ns"), INT32("inner_tid"), INT32("inner_pid")}},
    [KERNEL_COMMAND] = {"cvviz_command", STREAM_SESSION,
        {INT32("pid"), INT32("parent_pid"), STRING("command"), STRING("short_command")}},
    [KERNEL_PEER] = {"cvviz_peer", STREAM_SESSION, {INT32("pid"), INT32("peer_pid"), STRING("name")}},
    [KERNEL_SOCKETS] = {"cvviz_sockets", STREAM_SESSION, {INT32("pid"), INT32("count")}},
    [KERNEL_USAGE] = {"cvviz_usage", STREAM_SESSION, {INT32("tid"), INT64("system_ns"), INT64("blocks")}},
    [KERNEL_KILLED] = {"cvviz_killed", STREAM_SESSION, {INT32("pid")}},
    [KERNEL_SPAN_ENTER] = {"cvviz_span_enter_normal", STREAM_MARKERS, {MARKER_FIELDS}},
    [KERNEL_SPAN_LEAVE] = {"cvviz_span_leave_normal", STREAM_MARKERS, {LEAVE_FIELDS}},
    [KERNEL_FLAG] = {"cvviz_flag_normal", STREAM_MARKERS, {MARKER_FIELDS}},
    [KERNEL_PLACE] = {"cvviz_place", STREAM_SYMBOLS, {STRING("label"), INT32("location"), INT32("is_caller")}},
};
/* clang-format on */

guint kernel_event_id(KernelEvent event)
{
    StreamClass stream = kernel_event_classes[event].stream;
    guint id = 0;
    for (const KernelEventClass *other = kernel_event_classes; other < kernel_event_classes + event;
         other++)
        id += other->stream == stream ? 1 + other->has_short_form : 0;
    return stream_is_compact(stream) ? id : event;
}
