/* The babeltrace2 plugin "cvmarkers". */
#include <babeltrace2/babeltrace.h>

/* clang-format off */
/* babeltrace2 finds the plugin by symbols that these macros define. */
#pragma GCC visibility push(default)
BT_PLUGIN_MODULE();
#pragma GCC visibility pop
/* clang-format on */

#include "components.h"
#include "viewer/format/error.h"
#include "viewer/read/babeltrace/graph.h"

typedef struct {
    const char *const *known;
    GError **error;
} Check;

void component_report(bt_self_component *self, GError *error)
{
    BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(self, "%s", error->message);
    g_error_free(error);
}

static bt_value_map_foreach_entry_const_func_status
check_entry(const char *key, G_GNUC_UNUSED const bt_value *value, void *data)
{
    const Check *check = data;
    if (g_strv_contains(check->known, key))
        return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
    g_autofree char *known = g_strjoinv(", ", (char **)check->known);
    fail(check->error, "unknown parameter \"%s\": expected one of %s", key, known);
    return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

gboolean params_check(const bt_value *params, const char *const *known, GError **error)
{
    return bt_value_map_foreach_entry_const(params, check_entry, &(Check){known, error}) ==
           BT_VALUE_MAP_FOREACH_ENTRY_CONST_STATUS_OK;
}

gboolean params_get_text(const bt_value *params, const char *name, char **text, GError **error)
{
    const bt_value *value = bt_value_map_borrow_entry_value_const(params, name);
    if (!value)
        *text = NULL;
    else if (bt_value_is_string(value))
        *text = g_strdup(bt_value_string_get(value));
    else if (bt_value_is_signed_integer(value))
        *text = g_strdup_printf("%" G_GINT64_FORMAT, (gint64)bt_value_integer_signed_get(value));
    else if (bt_value_is_unsigned_integer(value))
        *text =
            g_strdup_printf("%" G_GUINT64_FORMAT, (guint64)bt_value_integer_unsigned_get(value));
    else
        return fail(error, "expected the parameter %s to be a string in double quotes", name);
    return TRUE;
}

/* clang-format off */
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
