#include "dialect.h"

#include <string.h>

#include "libcvmarkers/providers/providers.h"
#include "viewer/format/kernel-trace.h"

typedef struct {
    const char *name;
    EventType type;
    int variety; /* a marker's type, or what an interrupt is */
    FieldRule fields[DIALECT_MAX_FIELDS + 1];
} Rule;

enum { CALL_EXIT = 1, CALL_BY_NUMBER };

/* clang-format off */
#define NUMBER(name, member) {name, offsetof(Event, member), KIND_NUMBER, FALSE}
#define TEXT(name, member) {name, offsetof(Event, member), KIND_TEXT, FALSE}
#define REAL(name, member) {name, offsetof(Event, member), KIND_REAL, FALSE}
#define OPTIONAL_NUMBER(name, member) {name, offsetof(Event, member), KIND_NUMBER, TRUE}
#define OPTIONAL_TEXT(name, member) {name, offsetof(Event, member), KIND_TEXT, TRUE}

#define WAKEUP NUMBER("tid", task.tid), TEXT("comm", task.name)
#define THREAD NUMBER("pid", marker.pid), NUMBER("tid", marker.tid), OPTIONAL_NUMBER("pid_ns", marker.pid_ns)
#define PROVIDER THREAD, TEXT("guid", marker.guid), TEXT("provider", marker.provider)
#define INSTANT PROVIDER, TEXT("series", marker.series), NUMBER("category", marker.category), \
    TEXT("text", marker.text), TEXT("format", marker.format)
#define BLOCK NUMBER("dev", block.device), NUMBER("sector", block.sector), \
    NUMBER("nr_sector", block.sectors), NUMBER("rwbs", block.rwbs), OPTIONAL_NUMBER("tid", block.tid)
#define OF_STACK(field) NUMBER(#field, stack.field)
#define DEFINED(field) NUMBER(#field, definition.field)
#define NAMED_BY(field) TEXT(field, definition.name)
#define OF_THREAD(field) NUMBER(#field, thread.field)
#define SEEN OF_THREAD(tid), OF_THREAD(state), OF_THREAD(cpu), OF_THREAD(site)
#define BATCH NUMBER("pid", batch.pid), NUMBER("tid", batch.tid), NUMBER("span_id", batch.span_id), \
    {"words", offsetof(Event, batch.words), KIND_WORDS, FALSE}, NUMBER("skip", batch.skip), \
    OPTIONAL_NUMBER("pid_ns", batch.pid_ns)
#define OF_NAMESPACE(field) NUMBER(#field, namespace.field)
#define SPAN_ID NUMBER("span_id", marker.span_id)

/* In a trace, a name that ends in '_' here is followed by an importance, as in flag_high. */
static const Rule rules[] = {
    {"sched_switch", EVENT_SWITCH, 0,
        {NUMBER("prev_tid", sched_switch.prev_tid), NUMBER("prev_state", sched_switch.prev_state),
         NUMBER("next_tid", sched_switch.next_tid), TEXT("prev_comm", sched_switch.prev_name),
         TEXT("next_comm", sched_switch.next_name)}},
    {"sched_wakeup", EVENT_WAKEUP, 0, {WAKEUP}},
    {"sched_wakeup_new", EVENT_WAKEUP, 0, {WAKEUP}},
    {"sched_process_fork", EVENT_FORK, 0,
        {NUMBER("parent_tid", fork.parent_tid), NUMBER("parent_pid", fork.parent_pid),
         NUMBER("child_tid", fork.child_tid), NUMBER("child_pid", fork.child_pid)}},
    {"sched_process_exec", EVENT_EXEC, 0, {NUMBER("tid", task.tid), NUMBER("old_tid", task.old_tid)}},
    {"cvviz_leader_exit", EVENT_LEADER_EXIT, 0, {NUMBER("tid", task.tid)}},
    {"lttng_statedump_process_state", EVENT_TASK, 0,
        {NUMBER("tid", task.tid), NUMBER("pid", task.pid), TEXT("name", task.name),
         OPTIONAL_NUMBER("type", task.is_kernel_thread),
         OPTIONAL_TEXT("process_name", task.process_name)}},

    {"sched_waking", EVENT_WAKING, 0, {OF_STACK(tid), OF_STACK(waker_tid), OF_STACK(source)}},
    {"block_bio_queue", EVENT_BIO_QUEUE, 0, {BLOCK}},
    {"block_rq_issue", EVENT_REQUEST_ISSUE, 0, {BLOCK}},
    {"block_rq_complete", EVENT_REQUEST_COMPLETE, 0, {BLOCK}},

    {"cvviz_wait", EVENT_WAIT, 0, {OF_STACK(tid), OF_STACK(site)}},
    {"cvviz_waker", EVENT_WAKER_STACK, 0, {OF_STACK(tid), OF_STACK(waker_tid), OF_STACK(stack)}},
    {"cvviz_sample", EVENT_SAMPLE, 0, {OF_STACK(tid), OF_STACK(stack)}},
    {"cvviz_transfer", EVENT_TRANSFER, 0,
        {NUMBER("dev", block.device), NUMBER("sector", block.sector), NUMBER("object", block.object)}},
    {"cvviz_device", EVENT_DEVICE, 0, {NUMBER("dev", definition.id), NAMED_BY("name")}},
    {"cvviz_module", EVENT_MODULE, 0, {DEFINED(id), NAMED_BY("path"), OPTIONAL_TEXT("build_id", definition.file)}},
    {"cvviz_location", EVENT_LOCATION, 0, {DEFINED(id), DEFINED(module), DEFINED(address)}},
    {"cvviz_symbol", EVENT_SYMBOL, 0,
        {NUMBER("location", definition.id), NAMED_BY("function"), TEXT("file", definition.file),
         DEFINED(line), TEXT("callee", definition.callee),
         NUMBER("callee_module", definition.module), OPTIONAL_NUMBER("spins", definition.flag)}},
    {"cvviz_stack", EVENT_STACK, 0, {DEFINED(id), DEFINED(caller), DEFINED(location)}},
    {"cvviz_object", EVENT_OBJECT, 0, {DEFINED(id), DEFINED(pid), DEFINED(kind), DEFINED(address),
        OPTIONAL_NUMBER("condition_words", definition.condition_words)}},
    {"cvviz_object_name", EVENT_OBJECT_NAME, 0,
        {DEFINED(id), NAMED_BY("name"), NUMBER("offset", definition.address)}},
    {"cvviz_site", EVENT_SITE, 0,
        {DEFINED(id), DEFINED(stack), DEFINED(kernel_stack), NAMED_BY("call"), DEFINED(object),
         DEFINED(operation), DEFINED(value), OPTIONAL_NUMBER("has_timeout", definition.flag)}},
    {"cvviz_counters", EVENT_COUNTERS, 0,
        {NUMBER("interrupt_ns", counters.interrupt_ns), NUMBER("steal_ns", counters.steal_ns),
         NUMBER("throttled_ns", counters.throttled_ns), OPTIONAL_NUMBER("busy_ns", counters.busy_ns),
         OPTIONAL_NUMBER("recorder_ns", counters.recorder_ns)}},
    {"cvviz_owner", EVENT_OWNER, 0,
        {NUMBER("tid", owner.tid), NUMBER("mutex_owner", owner.mutex_owner),
         NUMBER("rwlock_writer", owner.rwlock_writer)}},
    {"cvviz_member", EVENT_MEMBER, 0,
        {NUMBER("tid", task.tid), NUMBER("pid", task.pid), TEXT("name", task.name),
         TEXT("process_name", task.process_name)}},
    {"cvviz_namespace", EVENT_OWN_NAMESPACE, 0, {OF_NAMESPACE(pid_ns)}},
    {"cvviz_nested", EVENT_NESTED_THREAD, 0,
        {OF_NAMESPACE(tid), OF_NAMESPACE(pid), OF_NAMESPACE(pid_ns), OF_NAMESPACE(inner_tid),
         OF_NAMESPACE(inner_pid)}},
    {"cvviz_command", EVENT_COMMAND, 0,
        {NUMBER("pid", command.pid), NUMBER("parent_pid", command.parent_pid),
         TEXT("command", command.command), TEXT("short_command", command.short_command)}},
    {"cvviz_peer", EVENT_PEER, 0,
        {NUMBER("pid", endpoint.pid), NUMBER("peer_pid", endpoint.peer_pid), TEXT("name", endpoint.name)}},
    {"cvviz_sockets", EVENT_SOCKETS, 0, {NUMBER("pid", endpoint.pid), NUMBER("count", endpoint.count)}},
    {"cvviz_usage", EVENT_USAGE, 0,
        {NUMBER("tid", usage.tid), NUMBER("system_ns", usage.system_ns), NUMBER("blocks", usage.blocks)}},
    {"cvviz_look", EVENT_LOOK, 0, {SEEN}},
    {"cvviz_estimate", EVENT_ESTIMATE, 0, {SEEN, OF_THREAD(pid)}},
    {"cvviz_arrive", EVENT_ARRIVE, 0, {OF_THREAD(tid), OF_THREAD(queued_ns), OF_THREAD(site)}},
    {"cvviz_depart", EVENT_DEPART, 0, {OF_THREAD(tid), NUMBER("prev_state", thread.state)}},
    {"cvviz_resume", EVENT_RESUME, 0, {NUMBER("tid", task.tid)}},
    {"cvviz_start", EVENT_START, 0, {NUMBER("pid", task.pid)}},
    {"cvviz_tracer", EVENT_TRACER, 0, {NUMBER("pid", task.pid)}},
    {"cvviz_window", EVENT_WINDOW, 0,
        {NUMBER("begin", window.begin), NUMBER("markers_begin", window.markers_begin)}},
    {"cvviz_killed", EVENT_KILLED, 0, {NUMBER("pid", task.pid)}},
    {"cvviz_end", EVENT_END, 0, {NUMBER("pid", task.pid)}},

    {"cvmarkers:span_enter_", EVENT_MARKER, MARKER_SPAN, {INSTANT, SPAN_ID}},
    {"cvmarkers:span_leave_", EVENT_LEAVE, MARKER_SPAN, {THREAD, SPAN_ID}},
    {"cvmarkers:flag_", EVENT_MARKER, MARKER_FLAG, {INSTANT}},
    {"cvmarkers:message_", EVENT_MARKER, MARKER_MESSAGE, {INSTANT}},
    {"cvmarkers:alert", EVENT_MARKER, MARKER_ALERT, {INSTANT}},
    {"cvmarkers:scenario_enter", EVENT_MARKER, MARKER_SCENARIO, {INSTANT, SPAN_ID}},
    {"cvmarkers:scenario_leave", EVENT_LEAVE, MARKER_SCENARIO, {THREAD, SPAN_ID}},
    {"cvmarkers:counter", EVENT_MARKER, MARKER_COUNTER,
        {PROVIDER, TEXT("series", marker.series), TEXT("text", marker.text),
         OPTIONAL_TEXT("format", marker.format), REAL("value", marker.value)}},
    {"cvmarkers:flow_begin", EVENT_MARKER, MARKER_FLOW, {INSTANT, SPAN_ID}},
    {"cvmarkers:flow_end", EVENT_LEAVE, MARKER_FLOW, {THREAD, SPAN_ID}},
    {"cvmarkers:provider", EVENT_PROVIDER, 0, {PROVIDER}},
    {"cvmarkers:batch", EVENT_BATCH, 0, {BATCH}},
    {"cvviz_span_enter_", EVENT_MARKER, MARKER_SPAN, {INSTANT, SPAN_ID}},
    {"cvviz_span_leave_", EVENT_LEAVE, MARKER_SPAN, {THREAD, SPAN_ID}},
    {"cvviz_flag_", EVENT_MARKER, MARKER_FLAG, {INSTANT}},
    {"cvviz_place", EVENT_PLACE, 0, {NAMED_BY("label"), DEFINED(location), NUMBER("is_caller", definition.flag)}},
    {"cvviz_batch", EVENT_BATCH, 0, {BATCH}},
};

#define PERF_WAKEUP NUMBER("pid", task.tid), TEXT("comm", task.name), OPTIONAL_NUMBER("common_flags", task.flags)
#define PERF_BLOCK NUMBER("dev", block.device), NUMBER("sector", block.sector), \
    NUMBER("nr_sector", block.sectors), TEXT("rwbs", block.letters), NUMBER("common_pid", block.tid)
#define OF_CALL(name, field) OPTIONAL_NUMBER(name, call.field)
#define ARGUMENTS OF_CALL("fd", fd), OF_CALL("epfd", fd), OF_CALL("oldfd", fd), OF_CALL("fildes", fd), \
    OF_CALL("dfd", directory), OF_CALL("nfds", fd_count), OF_CALL("n", fd_count), \
    OF_CALL("uaddr", address), OF_CALL("op", operation), OF_CALL("cmd", operation), \
    OF_CALL("utime", timeout), OF_CALL("val", value), OF_CALL("upid", value)
#define LTTNG_ARGUMENTS ARGUMENTS, OPTIONAL_TEXT("filename", call.path), OPTIONAL_TEXT("pathname", call.path)
#define RESULT OF_CALL("ret", result)
#define PERF_CALLER OF_CALL("perf_pid", pid), OF_CALL("common_pid", tid)
#define BASE NUMBER("baddr", mapping.base)
#define BINARY BASE, NUMBER("memsz", mapping.size), TEXT("path", mapping.path), \
    OPTIONAL_NUMBER("is_pic", mapping.is_relocated)

/* For other tools' traces, these come before the rules above. After a '*' comes a call's name. */
static const Rule foreign_rules[] = {
    {"sched_waking", EVENT_WAKING, 0, {OF_STACK(tid)}},
    {"block_rq_insert", EVENT_BIO_QUEUE, 0, {BLOCK}},
    {"lttng_statedump_block_device", EVENT_DEVICE, 0, {NUMBER("dev", definition.id), NAMED_BY("diskname")}},
    {"lttng_statedump_process_state", EVENT_TASK, 0,
        {NUMBER("tid", task.tid), NUMBER("pid", task.pid), TEXT("name", task.name),
         OPTIONAL_NUMBER("type", task.is_kernel_thread), OPTIONAL_TEXT("process_name", task.process_name),
         OPTIONAL_NUMBER("vtid", task.inner_tid), OPTIONAL_NUMBER("file_table_address", task.file_table)}},
    {"lttng_statedump_process_pid_ns", EVENT_INNER_ID, 0, {NUMBER("tid", task.tid), NUMBER("vtid", task.inner_tid)}},
    {"lttng_statedump_file_descriptor", EVENT_DESCRIPTOR, 0,
        {NUMBER("fd", descriptor.fd), TEXT("filename", descriptor.path), OPTIONAL_NUMBER("pid", descriptor.pid),
         OPTIONAL_NUMBER("file_table_address", descriptor.file_table)}},
    {"lttng_ust_statedump:bin_info", EVENT_MAPPING, 0, {BINARY}},
    {"lttng_ust_statedump:build_id", EVENT_MAPPING, 0, {BASE}},
    {"lttng_ust_lib:load", EVENT_MAPPING, 0, {BINARY}},
    {"lttng_ust_lib:build_id", EVENT_MAPPING, 0, {BASE}},
    {"lttng_ust_lib:unload", EVENT_MAPPING, 0, {BASE}},
    {"syscall_entry_*", EVENT_CALL, 0, {LTTNG_ARGUMENTS}},
    {"compat_syscall_entry_*", EVENT_CALL, 0, {LTTNG_ARGUMENTS}},
    {"sys_*", EVENT_CALL, 0, {LTTNG_ARGUMENTS}},
    {"compat_sys_*", EVENT_CALL, 0, {LTTNG_ARGUMENTS}},
    {"syscall_exit_*", EVENT_CALL, CALL_EXIT, {RESULT}},
    {"compat_syscall_exit_*", EVENT_CALL, CALL_EXIT, {RESULT}},
    {"exit_syscall", EVENT_CALL, CALL_EXIT, {RESULT}},
    {"x86_exceptions_page_fault_user", EVENT_FAULT, 0, {{0}}},
    {"irq_handler_entry", EVENT_INTERRUPT, WAKE_BY_DEVICE, {{0}}},
    {"irq_handler_exit", EVENT_INTERRUPT_END, WAKE_BY_INTERRUPT, {{0}}},
    {"irq_softirq_entry", EVENT_INTERRUPT, WAKE_BY_INTERRUPT, {{0}}},
    {"irq_softirq_exit", EVENT_INTERRUPT_END, WAKE_BY_INTERRUPT, {{0}}},
    {"softirq_entry", EVENT_INTERRUPT, WAKE_BY_INTERRUPT, {{0}}},
    {"softirq_exit", EVENT_INTERRUPT_END, WAKE_BY_INTERRUPT, {{0}}},
    {"timer_hrtimer_expire_entry", EVENT_INTERRUPT, WAKE_BY_TIMER, {{0}}},
    {"timer_hrtimer_expire_exit", EVENT_INTERRUPT_END, WAKE_BY_INTERRUPT, {{0}}},
    {"hrtimer_expire_entry", EVENT_INTERRUPT, WAKE_BY_TIMER, {{0}}},
    {"hrtimer_expire_exit", EVENT_INTERRUPT_END, WAKE_BY_INTERRUPT, {{0}}},

    {"sched:sched_switch", EVENT_SWITCH, 0,
        {NUMBER("prev_pid", sched_switch.prev_tid), NUMBER("prev_state", sched_switch.prev_state),
         NUMBER("next_pid", sched_switch.next_tid), TEXT("prev_comm", sched_switch.prev_name),
         TEXT("next_comm", sched_switch.next_name), OPTIONAL_NUMBER("perf_pid", sched_switch.prev_pid)}},
    {"sched:sched_wakeup", EVENT_WAKEUP, 0, {PERF_WAKEUP}},
    {"sched:sched_wakeup_new", EVENT_WAKEUP, 0, {PERF_WAKEUP}},
    {"sched:sched_waking", EVENT_WAKING, 0,
        {NUMBER("pid", stack.tid), OPTIONAL_NUMBER("common_flags", stack.flags)}},
    {"sched:sched_process_exec", EVENT_EXEC, 0, {NUMBER("pid", task.tid), NUMBER("old_pid", task.old_tid)}},
    {"sched:sched_process_fork", EVENT_FORK, 0,
        {NUMBER("parent_pid", fork.parent_tid), NUMBER("child_pid", fork.child_tid),
         OPTIONAL_NUMBER("perf_pid", fork.parent_pid)}},
    {"syscalls:sys_enter_*", EVENT_CALL, 0, {PERF_CALLER, ARGUMENTS, OPTIONAL_TEXT("_filename_val", call.path)}},
    {"syscalls:sys_exit_*", EVENT_CALL, CALL_EXIT, {PERF_CALLER, RESULT}},
    {"raw_syscalls:sys_enter", EVENT_CALL, CALL_BY_NUMBER, {PERF_CALLER}},
    {"raw_syscalls:sys_exit", EVENT_CALL, CALL_EXIT, {PERF_CALLER, RESULT}},
    {"exceptions:page_fault_user", EVENT_FAULT, 0, {PERF_CALLER}},
    {"block:block_bio_queue", EVENT_BIO_QUEUE, 0, {PERF_BLOCK}},
    {"block:block_rq_issue", EVENT_REQUEST_ISSUE, 0, {PERF_BLOCK}},
    {"block:block_rq_complete", EVENT_REQUEST_COMPLETE, 0, {PERF_BLOCK}},
};
/* clang-format on */

/* The importance that `name` has by `pattern`, or 0 if it does not match. */
static int match(const char *name, const char *pattern)
{
    if (g_str_has_suffix(pattern, "*"))
        return strncmp(name, pattern, strlen(pattern) - 1) == 0 ? CV_IMPORTANCE_CRITICAL : 0;
    if (!g_str_has_suffix(pattern, "_"))
        return strcmp(name, pattern) == 0 ? CV_IMPORTANCE_CRITICAL : 0;
    for (int level = CV_IMPORTANCE_LOW; level <= CV_IMPORTANCE_CRITICAL; level++)
        if (g_str_has_prefix(name, pattern) &&
            strcmp(name + strlen(pattern), cv_importance_name(level)) == 0)
            return level;
    return 0;
}

static void begin_event(Event *event, const Rule *rule, const char *name, int importance)
{
    memset(event, 0, sizeof *event);
    event->type = rule->type;
    if (event->type == EVENT_MARKER || event->type == EVENT_LEAVE) {
        gboolean is_plain = rule->variety == MARKER_COUNTER || rule->variety == MARKER_FLOW;
        event->marker.type = rule->variety;
        event->marker.importance = is_plain ? CV_IMPORTANCE_NORMAL : importance;
    } else if (event->type == EVENT_CALL) {
        const char *call = rule->variety ? CALL_UNNAMED : name + strlen(rule->name) - 1;
        event->call.name = rule->variety == CALL_EXIT ? NULL : g_intern_string(call);
        event->call.fd = event->call.directory = event->call.fd_count = event->call.result = -1;
    } else if (event->type == EVENT_MAPPING) {
        event->mapping.is_relocated = TRUE;
    } else if (event->type == EVENT_INTERRUPT || event->type == EVENT_INTERRUPT_END) {
        event->stack.source = rule->variety;
    }
}

static const FieldRule *find_among(const Rule *table, gsize count, const char *name, Event *event)
{
    for (const Rule *rule = table; name && rule < table + count; rule++) {
        int importance = match(name, rule->name);
        if (importance) {
            begin_event(event, rule, name, importance);
            return rule->fields;
        }
    }
    return NULL;
}

const FieldRule *dialect_find(const char *name, gboolean is_foreign, Event *event)
{
    const FieldRule *fields =
        is_foreign ? find_among(foreign_rules, G_N_ELEMENTS(foreign_rules), name, event) : NULL;
    return fields ? fields : find_among(rules, G_N_ELEMENTS(rules), name, event);
}
