/* sink.cvmarkers.index: feeds the index builder. */
#include "components.h"
#include "events.h"
#include "viewer/format/error.h"
#include "viewer/read/babeltrace/graph.h"
#include "viewer/read/babeltrace/messages.h"
#include "viewer/timeline/import/symbol-files.h"
#include "viewer/timeline/index/builder.h"

typedef struct {
    bt_message_iterator *upstream;
    MessageReader *reader;
    SymbolFiles *symbols;
    Builder *builder;
    char *fingerprint;
    Progress *progress; /* these two are NULL in a graph that is not cvviz's */
    Coverage *coverage;
} Sink;

static void sink_free(Sink *sink)
{
    bt_message_iterator_put_ref(sink->upstream);
    message_reader_free(sink->reader);
    builder_free(sink->builder);
    symbol_files_free(sink->symbols);
    g_free(sink->fingerprint);
    g_free(sink);
}

static Sink *sink_of(bt_self_component_sink *self)
{
    return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static gboolean configure(Sink *sink, const bt_value *params, GError **error)
{
    g_autofree char *path = NULL, *symbols = NULL;
    if (!params_check(params, (const char *[]){"path", "fingerprint", "warnings", "symbols", NULL},
                      error) ||
        !params_get_text(params, "symbols", &symbols, error) ||
        !params_get_text(params, "path", &path, error) ||
        !params_get_text(params, "fingerprint", &sink->fingerprint, error))
        return FALSE;
    if (!path)
        return fail(error, "expected the parameter path=\"FILE\", the index to write");
    sink->symbols = symbol_files_new(symbols);
    sink->builder = builder_new(path, error);
    if (!sink->builder)
        return FALSE;

    const bt_value *warnings = bt_value_map_borrow_entry_value_const(params, "warnings");
    for (guint64 i = 0;
         warnings && bt_value_is_array(warnings) && i < bt_value_array_get_length(warnings); i++) {
        const bt_value *warning = bt_value_array_borrow_element_by_index_const(warnings, i);
        if (bt_value_is_string(warning))
            builder_add_warning(sink->builder, bt_value_string_get(warning));
    }
    return TRUE;
}

bt_component_class_initialize_method_status
sink_initialize(bt_self_component_sink *self,
                G_GNUC_UNUSED bt_self_component_sink_configuration *configuration,
                const bt_value *params, void *data)
{
    bt_self_component *component = bt_self_component_sink_as_self_component(self);
    if (bt_self_component_sink_add_input_port(self, "in", NULL, NULL) !=
        BT_SELF_COMPONENT_ADD_PORT_STATUS_OK)
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    Sink *sink = g_new0(Sink, 1);
    GError *error = NULL;
    if (!configure(sink, params, &error)) {
        sink_free(sink);
        component_report(component, error);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    const GraphOptions *options = data;
    sink->progress = options ? options->progress : NULL;
    sink->coverage = options ? options->coverage : NULL;
    if (sink->coverage)
        coverage_rewind(sink->coverage);
    sink->reader = message_reader_new(sink->symbols, sink->coverage);
    bt_self_component_set_data(component, sink);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void sink_finalize(bt_self_component_sink *self)
{
    sink_free(sink_of(self));
}

bt_component_class_sink_graph_is_configured_method_status
sink_configured(bt_self_component_sink *self)
{
    bt_self_component_port_input *port = bt_self_component_sink_borrow_input_port_by_index(self, 0);
    return bt_message_iterator_create_from_sink_component(self, port, &sink_of(self)->upstream) ==
                   BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK
               ? BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK
               : BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
}

static void add(Sink *sink, const Event *event)
{
    for (Event loss; sink->coverage && coverage_take_loss(sink->coverage, event, &loss);)
        builder_add(sink->builder, &loss);
    builder_add(sink->builder, event);
}

static gboolean take(Sink *sink, bt_message_array_const messages, guint64 count, GError **error)
{
    gboolean is_merged = FALSE;
    for (guint64 i = 0; i < count; i++) {
        Event event;
        if (message_reader_decode(sink->reader, messages[i], &event))
            add(sink, &event);
        else
            is_merged |= events_begin_stream(messages[i]);
        bt_message_put_ref(messages[i]);
    }
    if (sink->progress)
        sink->progress->reached = builder_now(sink->builder);
    return !is_merged || fail(error, "the index is merged from a recording's own events: leave "
                                     "flt.cvmarkers.timeline out of this graph");
}

static gboolean finish(Sink *sink, GError **error)
{
    g_autoptr(GPtrArray) warnings = symbol_files_warnings(sink->symbols);
    g_ptr_array_add(warnings, sink->coverage ? coverage_describe(sink->coverage) : NULL);
    g_ptr_array_add(warnings, message_reader_describe_unread(sink->reader));
    for (guint i = 0; i < warnings->len; i++)
        if (warnings->pdata[i])
            builder_add_warning(sink->builder, warnings->pdata[i]);
    return builder_finish(sink->builder, sink->fingerprint ? sink->fingerprint : "", error);
}

bt_component_class_sink_consume_method_status sink_consume(bt_self_component_sink *self)
{
    Sink *sink = sink_of(self);
    bt_message_array_const messages;
    uint64_t count;
    GError *error = NULL;
    switch (bt_message_iterator_next(sink->upstream, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
        if (take(sink, messages, count, &error))
            return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
        break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
        if (sink->progress)
            sink->progress->is_indexing = TRUE;
        if (finish(sink, &error))
            return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
        break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN:
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_AGAIN;
    default:
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
    }
    component_report(bt_self_component_sink_as_self_component(self), error);
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}
