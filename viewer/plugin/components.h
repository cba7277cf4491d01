/*
 * plugin: the babeltrace2 plugin "cvmarkers", which runs the merge inside a babeltrace2 graph.
 *
 * filter.c is flt.cvmarkers.timeline, which puts out thread states, spans and flags as the trace
 * that events.c defines. sink.c is sink.cvmarkers.index, which writes the index that cvviz opens.
 * plugin.c registers both, and has what they share.
 *
 * - The plugin has its own copy of read/ and timeline/. cvviz maps the index that it writes and
 *   passes it a GraphOptions, so the two must come from one build.
 * - Messages must be in time order, so each is stamped with the time at which it became known.
 * - An error is reported as a cause of babeltrace2's error. A warning of the filter goes to
 *   standard error.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

bt_component_class_initialize_method_status
filter_initialize(bt_self_component_filter *self,
                  bt_self_component_filter_configuration *configuration, const bt_value *params,
                  void *data);
void filter_finalize(bt_self_component_filter *self);
bt_message_iterator_class_initialize_method_status
filter_iterator_initialize(bt_self_message_iterator *self,
                           bt_self_message_iterator_configuration *configuration,
                           bt_self_component_port_output *port);
void filter_iterator_finalize(bt_self_message_iterator *self);
bt_message_iterator_class_next_method_status filter_iterator_next(bt_self_message_iterator *self,
                                                                  bt_message_array_const messages,
                                                                  uint64_t capacity,
                                                                  uint64_t *count);

bt_component_class_initialize_method_status
sink_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
                const bt_value *params, void *data);
void sink_finalize(bt_self_component_sink *self);
bt_component_class_sink_graph_is_configured_method_status
sink_configured(bt_self_component_sink *self);
bt_component_class_sink_consume_method_status sink_consume(bt_self_component_sink *self);

/* Makes `error` the cause of the component's failure, and frees it. */
void component_report(bt_self_component *self, GError *error);

/* Refuses a parameter that is not in `known`, which ends with NULL. */
gboolean params_check(const bt_value *params, const char *const *known, GError **error);

/* A string or integer parameter as text, which the caller frees; NULL if it is absent. */
gboolean params_get_text(const bt_value *params, const char *name, char **text, GError **error);
