/* flt.cvmarkers.timeline: feeds the merge, and passes on what the parameters select. */
#include "components.h"
#include "events.h"
#include "viewer/format/provider-file.h"
#include "viewer/read/babeltrace/messages.h"
#include "viewer/timeline/import/symbol-files.h"

/*
 * A new thread has its parent's name at first, and its own name decides whether it is shown. So
 * its first segments are held. On a busy machine it can block several times before it has its name.
 */
enum { HELD_SEGMENTS = 16 };

typedef struct {
    bt_self_component_port_input *input;
    Providers *providers;
    char *process;
    SymbolFiles *symbols;
} Filter;

typedef struct {
    Interval time;
    Segment segment;
} Held;

typedef struct {
    const Filter *filter;
    bt_self_message_iterator *self;
    bt_message_iterator *upstream;
    MessageReader *reader;
    Merge *merge;
    Events *events;
    GQueue queue;
    GPtrArray *held; /* by thread: an array of Held, or NULL once it has been released */
    gboolean has_ended;
} Iterator;

static void filter_free(Filter *filter)
{
    cv_providers_free(filter->providers);
    symbol_files_free(filter->symbols);
    g_free(filter->process);
    g_free(filter);
}

static gboolean configure(Filter *filter, const bt_value *params, GError **error)
{
    g_autofree char *path = NULL, *symbols = NULL;
    if (!params_check(params, (const char *[]){"providers", "process", "symbols", NULL}, error) ||
        !params_get_text(params, "symbols", &symbols, error) ||
        !params_get_text(params, "providers", &path, error) ||
        !params_get_text(params, "process", &filter->process, error))
        return FALSE;
    filter->symbols = symbol_files_new(symbols);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    filter->providers = path ? provider_file_load(path, warnings, error) : NULL;
    /* babeltrace2 gives a component no way to warn but its standard error. */
    for (guint i = 0; i < warnings->len; i++)
        g_printerr("cvmarkers: warning: %s\n", (char *)warnings->pdata[i]);
    return !path || filter->providers;
}

bt_component_class_initialize_method_status
filter_initialize(bt_self_component_filter *self,
                  G_GNUC_UNUSED bt_self_component_filter_configuration *configuration,
                  const bt_value *params, G_GNUC_UNUSED void *data)
{
    bt_self_component *component = bt_self_component_filter_as_self_component(self);
    Filter *filter = g_new0(Filter, 1);
    GError *error = NULL;
    if (configure(filter, params, &error) &&
        bt_self_component_filter_add_input_port(self, "in", NULL, &filter->input) ==
            BT_SELF_COMPONENT_ADD_PORT_STATUS_OK &&
        bt_self_component_filter_add_output_port(self, "out", NULL, NULL) ==
            BT_SELF_COMPONENT_ADD_PORT_STATUS_OK) {
        bt_self_component_set_data(component, filter);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
    }
    filter_free(filter);
    if (error)
        component_report(component, error);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
}

void filter_finalize(bt_self_component_filter *self)
{
    filter_free(bt_self_component_get_data(bt_self_component_filter_as_self_component(self)));
}

static gboolean is_shown(const Iterator *iterator, const Task *task)
{
    Role role = tasks_role(&iterator->merge->tasks, task);
    const char *wanted = iterator->filter->process;
    if (!wanted)
        return role == ROLE_TARGET;
    return role != ROLE_TRACER && task->process &&
           process_is_called(task->process->pid, task->process->name, wanted);
}

static void release(Iterator *iterator, guint32 thread)
{
    g_autoptr(GArray) held = g_steal_pointer(&iterator->held->pdata[thread]);
    const Task *task = iterator->merge->tasks.threads->pdata[thread];
    for (guint i = 0; held && i < held->len && is_shown(iterator, task); i++)
        events_add_segment(iterator->events, task, g_array_index(held, Held, i).time,
                           &g_array_index(held, Held, i).segment);
}

static void on_segment(void *data, const Task *task, Interval time, const Segment *segment)
{
    Iterator *iterator = data;
    while (iterator->held->len <= task->number)
        g_ptr_array_add(iterator->held, g_array_new(FALSE, FALSE, sizeof(Held)));
    GArray *held = iterator->held->pdata[task->number];
    if (!held) {
        if (is_shown(iterator, task))
            events_add_segment(iterator->events, task, time, segment);
        return;
    }
    g_array_append_vals(held, &(Held){time, *segment}, 1);
    if (held->len == HELD_SEGMENTS)
        release(iterator, task->number);
}

static void on_marker(void *data, const Marker *marker, G_GNUC_UNUSED guint32 ordinal)
{
    Iterator *iterator = data;
    const Merge *merge = iterator->merge;
    const Channel *channel = &g_array_index(merge->channels, Channel, marker->channel);
    const char *name = string_pool_get(&merge->strings, channel->provider);
    const struct cv_rule *rule = cv_providers_match(
        iterator->filter->providers, string_pool_get(&merge->strings, channel->guid), name);
    const char *series = string_pool_get(&merge->strings, channel->series);
    if (marker_is_kept(marker, cv_rule_for_series(rule, series)) &&
        is_shown(iterator, merge->tasks.threads->pdata[channel->thread]))
        events_add_marker(iterator->events, marker,
                          cv_rule_names_provider(rule) ? rule->name : name);
}

bt_message_iterator_class_initialize_method_status
filter_iterator_initialize(bt_self_message_iterator *self,
                           G_GNUC_UNUSED bt_self_message_iterator_configuration *configuration,
                           G_GNUC_UNUSED bt_self_component_port_output *port)
{
    const Filter *filter =
        bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
    bt_message_iterator *upstream;
    if (bt_message_iterator_create_from_message_iterator(self, filter->input, &upstream) !=
        BT_MESSAGE_ITERATOR_CREATE_FROM_MESSAGE_ITERATOR_STATUS_OK)
        return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    Iterator *iterator = g_new(Iterator, 1);
    *iterator =
        (Iterator){.filter = filter,
                   .self = self,
                   .upstream = upstream,
                   .reader = message_reader_new(filter->symbols, NULL),
                   .merge = merge_new(&(MergeOutput){on_segment, on_marker, iterator, NULL, NULL}),
                   .held = g_ptr_array_new()};
    bt_self_message_iterator_set_data(self, iterator);
    return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void filter_iterator_finalize(bt_self_message_iterator *self)
{
    Iterator *iterator = bt_self_message_iterator_get_data(self);
    for (guint i = 0; i < iterator->held->len; i++)
        if (iterator->held->pdata[i])
            g_array_unref(iterator->held->pdata[i]);
    g_ptr_array_unref(iterator->held);
    g_queue_clear_full(&iterator->queue, (GDestroyNotify)bt_message_put_ref);
    events_free(iterator->events);
    merge_free(iterator->merge);
    message_reader_free(iterator->reader);
    bt_message_iterator_put_ref(iterator->upstream);
    g_free(iterator);
}

static void take(Iterator *iterator, const bt_message *message)
{
    if (!iterator->events && bt_message_get_type(message) == BT_MESSAGE_TYPE_STREAM_BEGINNING) {
        const bt_stream_class *class =
            bt_stream_borrow_class_const(bt_message_stream_beginning_borrow_stream_const(message));
        iterator->events =
            events_new(iterator->self, bt_stream_class_borrow_default_clock_class_const(class),
                       iterator->merge, &iterator->queue);
    }
    Event event;
    if (!message_reader_decode(iterator->reader, message, &event))
        return;
    merge_add(iterator->merge, &event);
    if (event.type == EVENT_LOSS)
        events_add_loss(iterator->events, &event.loss);
}

static void finish(Iterator *iterator)
{
    iterator->has_ended = TRUE;
    g_autofree char *unread = message_reader_describe_unread(iterator->reader);
    if (unread)
        g_printerr("cvmarkers: warning: %s\n", unread);
    if (!iterator->events)
        return;
    merge_finish(iterator->merge);
    for (guint i = 0; i < iterator->held->len; i++)
        release(iterator, i);
    events_end(iterator->events);
}

bt_message_iterator_class_next_method_status filter_iterator_next(bt_self_message_iterator *self,
                                                                  bt_message_array_const messages,
                                                                  uint64_t capacity,
                                                                  uint64_t *count)
{
    Iterator *iterator = bt_self_message_iterator_get_data(self);
    while (g_queue_is_empty(&iterator->queue)) {
        if (iterator->has_ended)
            return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
        bt_message_array_const incoming;
        uint64_t incoming_count = 0;
        bt_message_iterator_next_status status =
            bt_message_iterator_next(iterator->upstream, &incoming, &incoming_count);
        if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
            finish(iterator);
        else if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN)
            return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_AGAIN;
        else if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
            return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
        for (guint64 i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < incoming_count;
             i++) {
            take(iterator, incoming[i]);
            bt_message_put_ref(incoming[i]);
        }
    }
    for (*count = 0; *count < capacity && !g_queue_is_empty(&iterator->queue); ++*count)
        messages[*count] = g_queue_pop_head(&iterator->queue);
    return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
}
