#include "graph.h"

#include <babeltrace2/babeltrace.h>

#include "viewer/format/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

typedef struct {
    const bt_plugin *ctf, *utils;
    const bt_plugin_set *ours;
} Plugins;

static void plugins_clear(Plugins *plugins)
{
    bt_plugin_put_ref(plugins->ctf);
    bt_plugin_put_ref(plugins->utils);
    bt_plugin_set_put_ref(plugins->ours);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plugins, plugins_clear)

/* The first cause is the deepest, and the one that tells what is wrong. */
static gboolean fail_in_babeltrace(GError **error, const char *what)
{
    const bt_error *cause = bt_current_thread_take_error();
    if (!cause || bt_error_get_cause_count(cause) == 0)
        return fail(error, "%s", what);
    const char *message = bt_error_cause_get_message(bt_error_borrow_cause_by_index(cause, 0));
    g_autoptr(GRegex) addresses =
        g_regex_new("[\\w-]*addr=0x[0-9a-f]+, |, [\\w-]*addr=0x[0-9a-f]+$", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(addresses, message, -1, 0, "", 0, NULL);
    fail(error, "%s: %s", what, plain);
    bt_error_release(cause);
    return FALSE;
}

static gboolean find_stock_plugin(const char *name, const bt_plugin **plugin)
{
    return bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, plugin) ==
           BT_PLUGIN_FIND_STATUS_OK;
}

static gboolean load_plugins(Plugins *plugins, const char *path, GError **error)
{
    /* Looking for Python plugins would start an interpreter. */
    g_setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", FALSE);
    if (!find_stock_plugin("ctf", &plugins->ctf) || !find_stock_plugin("utils", &plugins->utils))
        return fail_in_babeltrace(
            error, "babeltrace2's plugins ctf and utils are missing. Reinstall babeltrace2");
    if (bt_plugin_find_all_from_file(path, BT_TRUE, &plugins->ours) ==
        BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK)
        return TRUE;
    g_autofree char *what =
        g_strdup_printf("cannot load %s (run make or make install again)", path);
    return fail_in_babeltrace(error, what);
}

gboolean graph_try_plugins(const char *path, GError **error)
{
    g_auto(Plugins) plugins = {0};
    return load_plugins(&plugins, path, error);
}

static gboolean add_source(bt_graph *graph, const Plugins *plugins, const StagedTrace *trace,
                           const bt_component_filter *muxer)
{
    g_autoptr(bt_value) params = bt_value_map_create();
    bt_value *inputs;
    bt_value_map_insert_empty_array_entry(params, "inputs", &inputs);
    bt_value_array_append_string_element(inputs, trace->path);
    bt_value_map_insert_signed_integer_entry(params, "clock-class-offset-ns", trace->clock_shift);
    bt_value_map_insert_bool_entry(params, "force-clock-class-origin-unix-epoch", BT_TRUE);

    const bt_component_source *source;
    if (bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(plugins->ctf, "fs"),
            trace->path, params, BT_LOGGING_LEVEL_NONE,
            &source) != BT_GRAPH_ADD_COMPONENT_STATUS_OK)
        return FALSE;
    /* The muxer adds a free port whenever one is taken. */
    for (guint64 i = 0; i < bt_component_source_get_output_port_count(source); i++) {
        guint64 free_port = bt_component_filter_get_input_port_count(muxer) - 1;
        if (bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_filter_borrow_input_port_by_index_const(muxer, free_port),
                NULL) != BT_GRAPH_CONNECT_PORTS_STATUS_OK)
            return FALSE;
    }
    return TRUE;
}

static gboolean add_sink(bt_graph *graph, const Plugins *plugins, const GraphOptions *options,
                         const bt_component_filter *muxer)
{
    g_autoptr(bt_value) params = bt_value_map_create();
    bt_value *warnings;
    bt_value_map_insert_string_entry(params, "path", options->index_path);
    bt_value_map_insert_string_entry(params, "fingerprint", options->fingerprint);
    bt_value_map_insert_string_entry(params, "symbols", options->recording);
    bt_value_map_insert_empty_array_entry(params, "warnings", &warnings);
    for (guint i = 0; i < options->warnings->len; i++)
        bt_value_array_append_string_element(warnings, options->warnings->pdata[i]);

    const bt_plugin *plugin = bt_plugin_set_borrow_plugin_by_index_const(plugins->ours, 0);
    const bt_component_sink *sink;
    return bt_graph_add_sink_component_with_initialize_method_data(
               graph, bt_plugin_borrow_sink_component_class_by_name_const(plugin, "index"), "index",
               params, (void *)options, BT_LOGGING_LEVEL_NONE,
               &sink) == BT_GRAPH_ADD_COMPONENT_STATUS_OK &&
           bt_graph_connect_ports(graph,
                                  bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                                  bt_component_sink_borrow_input_port_by_index_const(sink, 0),
                                  NULL) == BT_GRAPH_CONNECT_PORTS_STATUS_OK;
}

static gboolean assemble(bt_graph *graph, const Plugins *plugins, const GArray *traces,
                         const GraphOptions *options)
{
    const bt_component_filter *muxer;
    if (bt_graph_add_filter_component(
            graph, bt_plugin_borrow_filter_component_class_by_name_const(plugins->utils, "muxer"),
            "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) != BT_GRAPH_ADD_COMPONENT_STATUS_OK)
        return FALSE;
    for (guint i = 0; i < traces->len; i++)
        if (!add_source(graph, plugins, &g_array_index(traces, StagedTrace, i), muxer))
            return FALSE;
    return add_sink(graph, plugins, options, muxer);
}

gboolean graph_run(const GArray *staged_traces, const GraphOptions *options, GError **error)
{
    g_auto(Plugins) plugins = {0};
    if (!load_plugins(&plugins, options->plugin_path, error))
        return FALSE;
    g_autoptr(bt_graph) graph =
        bt_graph_create(MIN(bt_get_maximal_mip_version(), GRAPH_LAST_MIP_VERSION));
    if (!assemble(graph, &plugins, staged_traces, options))
        return fail_in_babeltrace(error, "babeltrace2 cannot open the traces");

    bt_graph_run_once_status status;
    do
        status = bt_graph_run_once(graph);
    while ((status == BT_GRAPH_RUN_ONCE_STATUS_OK || status == BT_GRAPH_RUN_ONCE_STATUS_AGAIN) &&
           !options->progress->interruption);
    return status == BT_GRAPH_RUN_ONCE_STATUS_END ||
           fail_in_babeltrace(error, "babeltrace2 cannot read the traces");
}
