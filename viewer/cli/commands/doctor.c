#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"
#include "viewer/cli/parts.h"
#include "viewer/read/babeltrace/graph.h"
#include "viewer/record/readiness.h"

static const Column columns[] = {{"check", "CHECK", FALSE},
                                 {"verdict", "VERDICT", FALSE},
                                 {"remedy", "REMEDY", TRUE},
                                 {"detail", "DETAIL", FALSE},
                                 {0}};

static const char *const verdict_names[] = {
    [VERDICT_OK] = "ok", [VERDICT_LACKING] = "lacking", [VERDICT_NOT_TRIED] = "not-tried"};

static GArray *check_all(gboolean sudo)
{
    g_autofree char *helper = parts_find(PART_HELPER), *module = parts_find(PART_MODULE);
    GArray *checks = readiness_check(
        &(RecorderOptions){.sudo = sudo, .helper_path = helper, .module_path = module});
    g_autofree char *plugin = parts_find(PART_PLUGIN);
    g_autoptr(GError) error = NULL;
    graph_try_plugins(plugin, &error);
    readiness_add(checks, "plugin", plugin, error, readiness_reinstall());
    return checks;
}

int command_doctor(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    gboolean sudo = FALSE;
    const GOptionEntry entries[] = {
        OPTION_FLAG("sudo", &sudo, "Check what cvviz record --sudo could capture"),
        OPTION_FORMAT(&format_name),
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, "Tries all that a recording needs, and gives the command that mends each lack.\n"
                 "It changes no setting. The exit status is 1 if something is lacking.\n\n"
                 "Examples:\n"
                 "  cvviz doctor --sudo\n"
                 "  cvviz doctor --sudo --format json");
    g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) error = NULL;
    OutputFormat format = NULL;
    if (!arguments_parse(context, &argc, &argv, 0, &error) ||
        !(format = output_find_format(format_name, &error)))
        return console_fail(error);

    g_autoptr(GArray) checks = check_all(sudo);
    g_autoptr(Table) table = table_new(columns);
    int status = EXIT_SUCCESS;
    for (guint i = 0; i < checks->len; i++) {
        const Check *check = &g_array_index(checks, Check, i);
        table_add_row(table,
                      (Cell[]){cell_text(check->name), cell_text(verdict_names[check->verdict]),
                               cell_text(check->remedy), cell_text(check->detail)});
        status = check->verdict == VERDICT_LACKING ? EXIT_FAILURE : status;
    }
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    Selection envelope = {.warnings = warnings};
    return console_print(format, &(Document){"doctor", &envelope, table}, &error)
               ? status
               : console_fail(error);
}
