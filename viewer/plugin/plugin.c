/* The babeltrace2 plugin "cvmarkers". */
#include <babeltrace2/babeltrace.h>

/* clang-format off */
/* babeltrace2 finds the plugin by symbols that these macros define. */
#pragma GCC visibility push(default)
BT_PLUGIN_MODULE();
#pragma GCC visibility pop

#include "components.h"
#include "viewer/read/babeltrace/graph.h"

static bt_component_class_get_supported_mip_versions_method_status add_versions(bt_integer_range_set_unsigned *versions)
{
    return bt_integer_range_set_unsigned_add_range(versions, 0, GRAPH_LAST_MIP_VERSION) == BT_INTEGER_RANGE_SET_ADD_RANGE_STATUS_OK
        ? BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_OK
        : BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_MEMORY_ERROR;
}

#define DEFINE_VERSIONS_METHOD(kind) \
    static bt_component_class_get_supported_mip_versions_method_status kind##_versions( \
        G_GNUC_UNUSED bt_self_component_class_##kind *self, G_GNUC_UNUSED const bt_value *params, \
        G_GNUC_UNUSED void *data, G_GNUC_UNUSED bt_logging_level level, bt_integer_range_set_unsigned *versions) \
    { \
        return add_versions(versions); \
    }

DEFINE_VERSIONS_METHOD(filter)
DEFINE_VERSIONS_METHOD(sink)

BT_PLUGIN(cvmarkers);
BT_PLUGIN_DESCRIPTION("Merges cvmarkers markers with the kernel's scheduler events");
BT_PLUGIN_AUTHOR("The cvmarkers authors");
BT_PLUGIN_LICENSE("MIT");

BT_PLUGIN_FILTER_COMPONENT_CLASS(timeline, filter_iterator_next);
BT_PLUGIN_FILTER_COMPONENT_CLASS_DESCRIPTION(timeline, "Turn scheduler and marker events into thread states, spans and flags.");
BT_PLUGIN_FILTER_COMPONENT_CLASS_HELP(timeline, "Parameters: providers=\"FILE\", process=PID or \"NAME\", symbols=\"DIR\".");
BT_PLUGIN_FILTER_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(timeline, filter_versions);
BT_PLUGIN_FILTER_COMPONENT_CLASS_INITIALIZE_METHOD(timeline, filter_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_FINALIZE_METHOD(timeline, filter_finalize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(timeline, filter_iterator_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(timeline, filter_iterator_finalize);

BT_PLUGIN_SINK_COMPONENT_CLASS(index, sink_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(index, "Merge scheduler and marker events into an index for cvviz.");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(index, "Parameters: path=\"FILE\", symbols=\"DIR\".");
BT_PLUGIN_SINK_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(index, sink_versions);
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(index, sink_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(index, sink_finalize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(index, sink_configured);
/* clang-format on */
