#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"
#include "viewer/symbolize/symbolize.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolizeResult, symbolize_result_clear)

static void tell(const SymbolizeResult *result, const char *output)
{
    enum { MOST_LISTED = 10 };
    for (guint i = 0; i < MIN(result->missing->len, MOST_LISTED); i++)
        console_say("no symbols were found for %s", (char *)result->missing->pdata[i]);
    if (result->missing->len > MOST_LISTED)
        console_say("nor for %u more binaries", result->missing->len - MOST_LISTED);
    console_say("%" G_GUINT64_FORMAT
                " addresses have gained a name or a line. The recording is in %s",
                result->improved, output);
}

static gboolean symbolize_any(const char *path, const char *output, const SymbolSearch *search,
                              SymbolizeResult *result, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return symbolize(path, output, search, result, error);
    g_auto(Reading) reading = {.keeps_files = TRUE};
    return reading_open(&reading, path, error) &&
           symbolize(reading.recording->directory, output, search, result, error);
}

int command_symbolize(int argc, char **argv)
{
    g_autofree char *output = NULL, *path = NULL;
    SymbolSearch search = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the copy into this new directory",
         "NEW"},
        SYMBOL_OPTIONS(&path, &search),
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("DIR");
    g_option_context_set_summary(
        context,
        "Copies a recording, and names its stacks from the debug files that are at hand now.\n\n"
        "Examples:\n"
        "  cvviz symbolize before -o named --symbol-path .");
    g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) error = NULL;
    g_auto(SymbolizeResult) result = {0};
    gboolean ok =
        arguments_parse(context, &argc, &argv, 1, &error) &&
        ((argc > 1 && output) ||
         fail_usage(&error,
                    "name the recording and its copy, as in: cvviz symbolize DIR -o NEW")) &&
        symbol_options_interpret(path, &search, &error) &&
        symbolize_any(argv[1], output, &search, &result, &error);
    g_strfreev(search.directories);
    if (!ok)
        return console_fail(error);
    tell(&result, output);
    return EXIT_SUCCESS;
}
