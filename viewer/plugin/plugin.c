/* The babeltrace2 plugin "cvmarkers". */
#include <babeltrace2/babeltrace.h>

/* clang-format off */
/* babeltrace2 finds the plugin by symbols that these macros define. */
#pragma GCC visibility push(default)
BT_PLUGIN_MODULE();
#pragma GCC visibility pop

#include "components.h"

BT_PLUGIN(cvmarkers);
BT_PLUGIN_DESCRIPTION("Merges cvmarkers markers with the kernel's scheduler events");
BT_PLUGIN_AUTHOR("The cvmarkers authors");
BT_PLUGIN_LICENSE("MIT");

BT_PLUGIN_FILTER_COMPONENT_CLASS(timeline, filter_iterator_next);
BT_PLUGIN_FILTER_COMPONENT_CLASS_DESCRIPTION(timeline, "Turn scheduler and marker events into thread states, spans and flags.");
BT_PLUGIN_FILTER_COMPONENT_CLASS_HELP(timeline, "Parameters: providers=\"FILE\", process=PID or \"NAME\".");
BT_PLUGIN_FILTER_COMPONENT_CLASS_INITIALIZE_METHOD(timeline, filter_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_FINALIZE_METHOD(timeline, filter_finalize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(timeline, filter_iterator_initialize);
BT_PLUGIN_FILTER_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(timeline, filter_iterator_finalize);

BT_PLUGIN_SINK_COMPONENT_CLASS(index, sink_consume);
BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(index, "Merge scheduler and marker events into an index for cvviz.");
BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(index, "Parameter: path=\"FILE\".");
BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(index, sink_initialize);
BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(index, sink_finalize);
BT_PLUGIN_SINK_COMPONENT_CLASS_GRAPH_IS_CONFIGURED_METHOD(index, sink_configured);
/* clang-format on */
