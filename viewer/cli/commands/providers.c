#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"

int command_providers(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    const GOptionEntry entries[] = {OPTION_FORMAT(&format_name), {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_option_context_set_summary(context,
                                 "Checks a provider file, and shows how it is understood.\n\n"
                                 "Examples:\n"
                                 "  cvviz providers quiet.providers\n"
                                 "  cvviz providers quiet.providers --format json");
    g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 1, &error) ||
        (argc < 2 && !fail_usage(&error, "name the provider file, as in: cvviz providers FILE")))
        return console_fail(error);
    OutputFormat format = output_find_format(format_name, &error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Providers) providers = format ? provider_file_load(argv[1], warnings, &error) : NULL;
    if (!providers)
        return console_fail(error);

    g_autoptr(Table) table = report_providers(providers);
    Selection envelope = {.warnings = warnings};
    return console_print(format, &(Document){"providers", &envelope, table}, &error)
               ? EXIT_SUCCESS
               : console_fail(error);
}
