#include "dialect.h"

#include <string.h>

#include "libcvmarkers/providers.h"

/* clang-format off */
#define NUMBER(name, member) {name, offsetof(Event, member), KIND_NUMBER, FALSE}
#define TEXT(name, member) {name, offsetof(Event, member), KIND_TEXT, FALSE}
#define REAL(name, member) {name, offsetof(Event, member), KIND_REAL, FALSE}
#define OPTIONAL_NUMBER(name, member) {name, offsetof(Event, member), KIND_NUMBER, TRUE}
#define OPTIONAL_TEXT(name, member) {name, offsetof(Event, member), KIND_TEXT, TRUE}

#define WAKEUP NUMBER("tid", task.tid), TEXT("comm", task.name)
#define THREAD NUMBER("pid", marker.pid), NUMBER("tid", marker.tid)
#define PROVIDER THREAD, TEXT("guid", marker.guid), TEXT("provider", marker.provider)
#define INSTANT PROVIDER, TEXT("series", marker.series), NUMBER("category", marker.category), \
    TEXT("text", marker.text), TEXT("format", marker.format)
#define BLOCK NUMBER("dev", block.device), NUMBER("sector", block.sector), \
    NUMBER("nr_sector", block.sectors), NUMBER("rwbs", block.rwbs), OPTIONAL_NUMBER("tid", block.tid)
#define OF_STACK(field) NUMBER(#field, stack.field)
#define DEFINED(field) NUMBER(#field, definition.field)
#define NAMED_BY(field) TEXT(field, definition.name)
#define SPAN_ID NUMBER("span_id", marker.span_id)

/* A name that ends in '_' goes on with an importance. */
static const struct {
    const char *name;
    EventType type;
    MarkerType marker_type;
    FieldRule fields[DIALECT_MAX_FIELDS + 1];
} rules[] = {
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
    {"cvviz_module", EVENT_MODULE, 0, {DEFINED(id), NAMED_BY("path")}},
    {"cvviz_location", EVENT_LOCATION, 0, {DEFINED(id), DEFINED(module), DEFINED(address)}},
    {"cvviz_symbol", EVENT_SYMBOL, 0,
        {NUMBER("location", definition.id), NAMED_BY("function"), TEXT("file", definition.file),
         DEFINED(line), TEXT("callee", definition.callee),
         NUMBER("callee_module", definition.module), OPTIONAL_NUMBER("spins", definition.flag)}},
    {"cvviz_stack", EVENT_STACK, 0, {DEFINED(id), DEFINED(caller), DEFINED(location)}},
    {"cvviz_object", EVENT_OBJECT, 0, {DEFINED(id), DEFINED(pid), DEFINED(kind), DEFINED(address)}},
    {"cvviz_object_name", EVENT_OBJECT_NAME, 0,
        {DEFINED(id), NAMED_BY("name"), NUMBER("offset", definition.address)}},
    {"cvviz_site", EVENT_SITE, 0,
        {DEFINED(id), DEFINED(stack), DEFINED(kernel_stack), NAMED_BY("call"), DEFINED(object),
         DEFINED(operation), DEFINED(value), OPTIONAL_NUMBER("has_timeout", definition.flag)}},
    {"cvviz_counters", EVENT_COUNTERS, 0,
        {NUMBER("interrupt_ns", counters.interrupt_ns), NUMBER("steal_ns", counters.steal_ns),
         NUMBER("throttled_ns", counters.throttled_ns)}},
    {"cvviz_owner", EVENT_OWNER, 0,
        {NUMBER("tid", owner.tid), NUMBER("mutex_owner", owner.mutex_owner),
         NUMBER("rwlock_writer", owner.rwlock_writer)}},
    {"cvviz_resume", EVENT_RESUME, 0, {NUMBER("tid", task.tid)}},
    {"cvviz_start", EVENT_START, 0, {NUMBER("pid", task.pid)}},
    {"cvviz_tracer", EVENT_TRACER, 0, {NUMBER("pid", task.pid)}},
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
};
/* clang-format on */

/* The importance that `name` has by `pattern`, or 0 if it does not match. */
static int match(const char *name, const char *pattern)
{
    if (!g_str_has_suffix(pattern, "_"))
        return strcmp(name, pattern) == 0 ? CV_IMPORTANCE_CRITICAL : 0;
    for (int level = CV_IMPORTANCE_LOW; level <= CV_IMPORTANCE_CRITICAL; level++)
        if (g_str_has_prefix(name, pattern) &&
            strcmp(name + strlen(pattern), cv_importance_name(level)) == 0)
            return level;
    return 0;
}

const FieldRule *dialect_find(const char *name, Event *event)
{
    for (gsize i = 0; name && i < G_N_ELEMENTS(rules); i++) {
        int importance = match(name, rules[i].name);
        if (!importance)
            continue;
        memset(event, 0, sizeof *event);
        event->type = rules[i].type;
        if (event->type == EVENT_MARKER) {
            event->marker.type = rules[i].marker_type;
            gboolean is_plain =
                rules[i].marker_type == MARKER_COUNTER || rules[i].marker_type == MARKER_FLOW;
            event->marker.importance = is_plain ? CV_IMPORTANCE_NORMAL : importance;
        }
        return rules[i].fields;
    }
    return NULL;
}
