#include "translator.h"

#include <string.h>

#include "dialect.h"
#include "numbered-calls.h"
#include "viewer/format/kernel-trace.h"

struct Translator {
    Tracer tracer;
    gboolean has_perf_cpu;
    CallStacks *stacks; /* NULL if the class has none */
    NumberedCalls *numbered_calls;
    GString *build_id;
};

static const bt_field *member_of(const bt_field *structure, const char *name)
{
    return structure ? bt_field_structure_borrow_member_field_by_name_const(structure, name) : NULL;
}

/* 0 for what is absent or no integer. */
static guint64 value_of(const bt_field *field)
{
    if (!field)
        return 0;
    bt_field_class_type type = bt_field_get_class_type(field);
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return bt_field_integer_signed_get_value(field);
    return bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)
               ? bt_field_integer_unsigned_get_value(field)
               : 0;
}

/* Returns how many elements it read: none of what is absent or no array. */
static guint read_array(const bt_field *array, guint64 *values, guint room)
{
    if (!array ||
        !bt_field_class_type_is(bt_field_get_class_type(array), BT_FIELD_CLASS_TYPE_ARRAY))
        return 0;
    guint count = MIN(bt_field_array_get_length(array), room);
    for (guint i = 0; i < count; i++)
        values[i] = value_of(bt_field_array_borrow_element_field_by_index_const(array, i));
    return count;
}

gboolean translator_finds_stacks(const bt_event *example)
{
    const bt_field *context = bt_event_borrow_common_context_field_const(example);
    return member_of(context, "callstack_kernel") || member_of(context, "callstack_user");
}

Translator *translator_new(const Tracer *tracer, const bt_event *example, SymbolFiles *symbols)
{
    Translator *translator = g_new0(Translator, 1);
    translator->tracer = *tracer;
    translator->has_perf_cpu =
        member_of(bt_event_borrow_payload_field_const(example), "perf_cpu") != NULL;
    if (translator_finds_stacks(example)) {
        translator->stacks = g_new0(CallStacks, 1);
        translator->stacks->symbols = symbols;
    }
    translator->build_id = g_string_new(NULL);
    return translator;
}

void translator_free(Translator *translator)
{
    if (!translator)
        return;
    numbered_calls_free(translator->numbered_calls);
    g_string_free(translator->build_id, TRUE);
    g_free(translator->stacks);
    g_free(translator);
}

static void complete_switch(Translator *translator, const bt_field *context, SwitchEvent *event)
{
    event->prev_state = tracer_task_state(&translator->tracer, event->prev_state);
    CallStacks *stacks = translator->stacks;
    if (!stacks)
        return;
    stacks->kernel.count =
        read_array(member_of(context, "callstack_kernel"), stacks->kernel.at, ADDRESSES_MAX);
    stacks->user.count =
        read_array(member_of(context, "callstack_user"), stacks->user.at, ADDRESSES_MAX);
    event->stacks = stacks;
}

static void complete_fork(const bt_field *payload, ForkEvent *event)
{
    enum { NAMESPACE_LEVELS = 33 };
    guint64 ids[NAMESPACE_LEVELS];
    guint count = read_array(member_of(payload, "vtids"), ids, NAMESPACE_LEVELS);
    event->inner_tid = count ? (gint64)ids[count - 1] : 0;
}

static void complete_call(Translator *translator, const bt_field *payload, CallEvent *event)
{
    if (event->name && g_str_equal(event->name, CALL_UNNAMED)) {
        guint64 arguments[CALL_ARGUMENTS] = {0};
        read_array(member_of(payload, "args"), arguments, CALL_ARGUMENTS);
        if (!translator->numbered_calls)
            translator->numbered_calls = numbered_calls_new(translator->tracer.machine);
        numbered_calls_describe(translator->numbered_calls,
                                (gint32)value_of(member_of(payload, "id")), arguments, event);
    }
    /* perf writes an int as the register that held it. */
    event->fd = (gint32)event->fd;
    event->directory = (gint32)event->directory;
}

static void complete_mapping(Translator *translator, const bt_event *source, MappingEvent *event)
{
    enum { BUILD_ID_MAX = 64 };
    const bt_field *context = bt_event_borrow_common_context_field_const(source);
    event->pid = (gint64)value_of(member_of(context, "vpid"));
    event->tid = (gint64)value_of(member_of(context, "vtid"));

    guint64 bytes[BUILD_ID_MAX];
    guint count = read_array(member_of(bt_event_borrow_payload_field_const(source), "build_id"),
                             bytes, BUILD_ID_MAX);
    g_string_truncate(translator->build_id, 0);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(translator->build_id, "%02x", (guint8)bytes[i]);
    event->build_id = count ? translator->build_id->str : NULL;
}

static void complete_block(BlockEvent *event)
{
    if (event->letters)
        event->rwbs = strchr(event->letters, 'W')   ? RWBS_WRITE
                      : strchr(event->letters, 'R') ? RWBS_READ
                                                    : 0;
}

void translator_complete(Translator *translator, const bt_event *source, Event *event)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    if (translator->has_perf_cpu)
        event->cpu = (int)MIN(value_of(member_of(payload, "perf_cpu")), G_MAXINT32);
    switch (event->type) {
    case EVENT_SWITCH:
    case EVENT_SWITCH_STACKS:
        complete_switch(translator, bt_event_borrow_common_context_field_const(source),
                        &event->sched_switch);
        break;
    case EVENT_FORK:
        complete_fork(payload, &event->fork);
        break;
    case EVENT_CALL:
        complete_call(translator, payload, &event->call);
        break;
    case EVENT_MAPPING:
        complete_mapping(translator, source, &event->mapping);
        break;
    case EVENT_BIO_QUEUE:
    case EVENT_REQUEST_ISSUE:
    case EVENT_REQUEST_COMPLETE:
        complete_block(&event->block);
        break;
    default:
        break;
    }
}
